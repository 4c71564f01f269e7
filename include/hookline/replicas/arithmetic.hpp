#pragma once

#include <hookline/support/cpu.hpp>
#include <hookline/tensor/dtype.hpp>
#include <hookline/tensor/scan.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

namespace hookline::detail {

template <class T>
[[nodiscard]] std::span<T> numbers_at(std::byte* bytes, std::size_t count) noexcept {
  return {reinterpret_cast<T*>(bytes), count};
}

/// Sets each sum to (sum + term) * scale. Two replicas that add each other's terms get the same bits.
template <std::floating_point T>
[[gnu::noinline]] void add_and_scale(std::span<T> sums, const T* terms, double scale = 1) {
  with_best_vectors([sums, terms, factor = static_cast<T>(scale)] {
    constexpr std::size_t block = 32 / sizeof(T);
    std::size_t i = 0;
    for (; i + block <= sums.size(); i += block) {
      T results[block];
      for (std::size_t j = 0; j < block; ++j) results[j] = (sums[i + j] + terms[i + j]) * factor;
      std::memcpy(&sums[i], results, sizeof results);
    }
    for (; i < sums.size(); ++i) sums[i] = (sums[i] + terms[i]) * factor;
  });
}

/// Whether so many values of these sizes are sure to have a finite sum.
template <std::floating_point T>
[[nodiscard]] bool can_be_summed(std::span<T> values, std::int64_t terms) {
  using bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const auto limit = std::numeric_limits<T>::max() / static_cast<T>(std::bit_ceil(static_cast<std::uint64_t>(terms)));
  return !first_above(std::as_bytes(values), std::bit_cast<bits>(limit));
}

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

/// A running hash, by which replicas check that they are doing the same thing.
class fingerprint {
 public:
  fingerprint& add(std::integral auto value) noexcept {
    bits_ = (std::rotl(bits_, 23) ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
    return *this;
  }
  [[nodiscard]] std::uint32_t value() const noexcept { return static_cast<std::uint32_t>(bits_ >> 32U); }

 private:
  std::uint64_t bits_ = 1;
};

}  // namespace hookline::detail
