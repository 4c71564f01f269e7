#pragma once

// The sums by which replicas average their numbers.

#include <hookline/support/detail/cpu.hpp>
#include <hookline/tensor/detail/first_above.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <bit>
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

template <std::floating_point T>
using bits_of = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// Sets each sum to (sum + term) * scale, and returns whether all are finite. Two replicas that add each other's terms
/// get the same bits.
template <std::floating_point T>
bool add_and_scale(std::span<T> sums, const T* terms, double scale = 1) {
  return with_best_vectors([sums, terms, scale] {
    const auto factor = static_cast<T>(scale);
    T* sum = sums.data();
    const T* term = terms;
    bool are_finite = true;
#ifdef HOOKLINE_VECTOR
    using numbers HOOKLINE_VECTOR(32) = T;
    using bits HOOKLINE_VECTOR(32) = std::make_unsigned_t<bits_of<T>>;
    constexpr std::size_t lanes = sizeof(numbers) / sizeof(T);
    constexpr auto exponent_step = std::make_unsigned_t<bits_of<T>>{1} << (std::numeric_limits<T>::digits - 1);
    constexpr auto exponent = std::numeric_limits<bits_of<T>>::max() - (exponent_step - 1);
    bits carries{};  // An exponent of all ones carries into the sign.
    for (auto left = sums.size() / lanes; left > 0; --left, sum += lanes, term += lanes) {
      numbers results;
      numbers more;
      std::memcpy(&results, sum, sizeof results);
      std::memcpy(&more, term, sizeof more);
      results = (results + more) * factor;
      std::memcpy(sum, &results, sizeof results);
      carries |= (reinterpret_cast<bits>(results) & exponent) + exponent_step;
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) are_finite &= static_cast<bits_of<T>>(carries[lane]) >= 0;
#endif
    for (; sum != sums.data() + sums.size(); ++sum) are_finite &= is_finite(*sum = (*sum + *term++) * factor);
    return are_finite;
  });
}

/// A factor of 0 clears even the values that are not finite.
template <std::floating_point T>
void multiply(std::span<T> values, double factor) {
  if (factor == 1) return;
  if (factor == 0) return std::fill(values.begin(), values.end(), T{0});
  for (T& value : values) value *= static_cast<T>(factor);
}

/// Whether so many values of these sizes are sure to have a finite sum.
template <std::floating_point T>
[[nodiscard]] bool can_be_summed(std::span<T> values, std::int64_t terms) {
  const auto limit = std::numeric_limits<T>::max() / static_cast<T>(std::bit_ceil(static_cast<std::uint64_t>(terms)));
  return !first_above(std::as_bytes(values), std::bit_cast<bits_of<T>>(limit));
}

}  // namespace hookline::detail
