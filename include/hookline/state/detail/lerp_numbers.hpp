#pragma once

// The arithmetic of a moving average: average += weight * (value - average).

#include <hookline/tensor/view.hpp>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace hookline::detail {

template <std::floating_point Real>
using unsigned_like = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// All ones, unknown to the compiler. A product that is masked with it cannot be fused with the sum that follows, so
/// the result is the same on every CPU and under every flag.
template <class Bits>
inline const volatile Bits opaque_ones = ~Bits{0};

/// Equal numbers give no change, so that an infinity in both, as in an attention mask, does not become a NaN.
template <std::floating_point Real>
[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline Real moved(Real average, Real value, Real weight,
                                                        unsigned_like<Real> ones) noexcept {
  using bits = unsigned_like<Real>;
  const bits differs = bits{0} - static_cast<bits>(std::bit_cast<bits>(average) != std::bit_cast<bits>(value));
  return average + std::bit_cast<Real>(std::bit_cast<bits>(weight * (value - average)) & differs & ones);
}

/// Updates two arrays that do not overlap. A long one is updated on several threads.
void lerp_numbers(float* average, const float* value, std::size_t size, float weight);
void lerp_numbers(double* average, const double* value, std::size_t size, double weight);

/// Updates two tensors of one shape. It returns false, having done nothing, unless they hold the same floats of 32 or
/// 64 bits that are laid out alike on the host.
bool lerp_in_place(const tensor_view& average, const tensor_view& value, double weight);

[[noreturn]] void refuse_changed_shape();

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/lerp_numbers.ipp>
#endif
