#pragma once

#include <hookline/support/config.hpp>

#include <bit>
#include <cmath>
#include <cstdint>

namespace hookline::detail {

/// The bits of the nearest narrow float to a number in its range, with ties to even.
template <int MantissaBits, int Width = 16>
[[nodiscard]] std::uint16_t narrowed(float value) noexcept {
  constexpr std::uint32_t dropped = 23 - MantissaBits;
  constexpr std::uint32_t rebias = 128 - (1U << (Width - 2 - MantissaBits));
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 31U) << (Width - 1);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  if constexpr (rebias != 0) {
    constexpr auto steps_in_one = static_cast<float>(1U << (126 - rebias + MantissaBits));
    if (magnitude >> 23U <= rebias) {
      return static_cast<std::uint16_t>(sign | std::lrint(std::bit_cast<float>(magnitude) * steps_in_one));
    }
  }
  const std::uint32_t half = (1U << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1U);
  return static_cast<std::uint16_t>(sign | ((magnitude - (rebias << 23U) + half) >> dropped));
}

}  // namespace hookline::detail
