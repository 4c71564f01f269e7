#pragma once

#include <chrono>

namespace hookline {

/// Any std::chrono duration converts to this.
using seconds = std::chrono::duration<double>;

/// Later than any run ends. It is finite, since -ffast-math assumes that nothing is infinite.
inline constexpr seconds forever{1e18};

}  // namespace hookline
