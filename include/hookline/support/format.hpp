#pragma once

// fmt::format, from the smallest header that has it.

#include <hookline/support/config.hpp>

#include <fmt/core.h>

#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif
