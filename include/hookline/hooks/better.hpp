#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>

namespace hookline {

/// Which way a metric improves.
enum class better : std::uint8_t { lower, higher };

}  // namespace hookline
