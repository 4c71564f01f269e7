#pragma once

#include <hookline/support/config.hpp>

#include <bit>
#include <cstdint>

namespace hookline::detail {

/// The bits are volatile because clang recognises a plain test of them, and removes it under -ffast-math.
[[nodiscard]] inline bool has_finite_bits(double value) noexcept {
  const volatile auto bits = std::bit_cast<std::uint64_t>(value);
  return (~bits & 0x7FF0000000000000U) != 0;
}
[[nodiscard]] inline bool has_finite_bits(float value) noexcept {
  const volatile auto bits = std::bit_cast<std::uint32_t>(value);
  return (~bits & 0x7F800000U) != 0;
}

}  // namespace hookline::detail
