#pragma once

#include <hookline/support/config.hpp>

#include <bit>
#include <cmath>
#include <cstdint>

namespace hookline::detail {

/// The nearest float16 or bfloat16 to a number in its range, with ties to even.
template <int MantissaBits>
[[nodiscard]] std::uint16_t narrowed(float value) noexcept {
  constexpr std::uint32_t dropped = 23 - MantissaBits;
  constexpr std::uint32_t rebias = 128 - (1U << (14 - MantissaBits));
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16U) & 0x8000U;
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  if (rebias != 0 && magnitude >> 23U <= rebias) {
    return static_cast<std::uint16_t>(sign | std::lrint(std::bit_cast<float>(magnitude) * 0x1p24F));
  }
  const std::uint32_t half = (1U << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1U);
  return static_cast<std::uint16_t>(sign | ((magnitude - (rebias << 23U) + half) >> dropped));
}

}  // namespace hookline::detail
