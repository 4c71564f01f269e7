#pragma once

#include <hookline/support/os/memory.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/memory.ipp>
#else
#include <hookline/support/os/impl/posix/memory.ipp>
#endif
