#pragma once

#include <hookline/support/detail/cpu.hpp>

#include <cstddef>
#include <cstring>
#include <limits>
#include <optional>
#include <span>

namespace hookline::detail {

/// The first element whose bits, without the sign, exceed the limit.
template <class Bits>
[[nodiscard]] std::optional<std::size_t> first_above(std::span<const std::byte> bytes, Bits limit) {
  return with_best_vectors([=]() -> std::optional<std::size_t> {
    const auto is_above = [=](std::size_t i) {
      Bits bits;
      std::memcpy(&bits, bytes.data() + (i * sizeof bits), sizeof bits);
      return static_cast<Bits>(bits & std::numeric_limits<Bits>::max()) > limit;
    };
    constexpr std::size_t block = 256;
    const std::size_t count = bytes.size() / sizeof(Bits);
    std::size_t i = 0;
    for (; i + block <= count; i += block) {
      Bits found = 0;
      for (std::size_t j = 0; j < block; ++j) found |= is_above(i + j) ? Bits{-1} : Bits{0};
      if (found != 0) break;
    }
    for (; i < count; ++i) {
      if (is_above(i)) return i;
    }
    return std::nullopt;
  });
}

}  // namespace hookline::detail
