#pragma once

#include <hookline/support/config.hpp>

#include <bit>
#include <cstdint>

namespace hookline {

/// A floating-point number narrower than float, held as its bits. It is storage: it converts, and has no arithmetic.
/// Without infinities, only the pattern of all ones is NaN.
template <class Bits, int MantissaBits, bool HasInfinity = true>
struct narrow_float {
  Bits bits;

  explicit constexpr operator float() const noexcept {
    constexpr int magnitude_bits = (8 * sizeof(Bits)) - 1;
    constexpr std::uint32_t all_ones = (1U << magnitude_bits) - 1;
    constexpr std::uint32_t top_exponent = all_ones >> MantissaBits;
    constexpr std::uint32_t rebias = 127 - (top_exponent / 2);
    const std::uint32_t sign = static_cast<std::uint32_t>(bits >> magnitude_bits) << 31U;
    const std::uint32_t magnitude = bits & all_ones;
    std::uint32_t wide = magnitude << (23 - MantissaBits);
    if constexpr (rebias != 0) {
      constexpr auto smallest = std::bit_cast<float>((rebias + 1 - MantissaBits) << 23U);
      // It chooses by masks, since g++ will not vectorise a branch round a multiplication.
      const auto mask = [](bool condition) { return 0U - static_cast<std::uint32_t>(condition); };
      const auto is_special = mask(HasInfinity ? magnitude >> MantissaBits == top_exponent : magnitude == all_ones);
      const auto is_subnormal = mask(magnitude >> MantissaBits == 0);
      const auto subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * smallest;
      wide = ((wide + (rebias << 23U)) & ~is_subnormal) | (std::bit_cast<std::uint32_t>(subnormal) & is_subnormal) |
             (0x7F800000U & is_special);
    }
    return std::bit_cast<float>(sign | wide);
  }
  explicit constexpr operator double() const noexcept { return static_cast<float>(*this); }

  friend constexpr bool operator==(narrow_float, narrow_float) = default;
};

using float8_e4m3 = narrow_float<std::uint8_t, 3, false>;
using float8_e5m2 = narrow_float<std::uint8_t, 2>;
using float16 = narrow_float<std::uint16_t, 10>;
using bfloat16 = narrow_float<std::uint16_t, 7>;

}  // namespace hookline
