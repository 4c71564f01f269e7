#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>

namespace hookline::detail {

inline constexpr std::uint64_t mix_increment = 0x9E3779B97F4A7C15U;

/// SplitMix64's step: numbers that are close to each other give results that look unrelated.
[[nodiscard]] constexpr std::uint64_t mix_bits(std::uint64_t bits) noexcept {
  bits += mix_increment;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

}  // namespace hookline::detail
