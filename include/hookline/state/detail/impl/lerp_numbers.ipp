#pragma once

#include <hookline/state/detail/lerp_numbers.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/error.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace hookline::detail {

template <std::floating_point Real>
[[HOOKLINE_ALWAYS_INLINE]] inline void lerp_block(Real* HOOKLINE_RESTRICT average, const Real* HOOKLINE_RESTRICT value,
                                                  std::size_t size, Real weight, unsigned_like<Real> ones) noexcept {
  for (std::size_t i = 0; i < size; ++i) average[i] = moved(average[i], value[i], weight, ones);
}

template <std::floating_point Real>
void lerp_array(Real* average, const Real* value, std::size_t size, Real weight) {
  const auto lerp_range = [=, ones = opaque_ones<unsigned_like<Real>>](std::size_t first, std::size_t last) {
    with_best_vectors([=] {
      constexpr std::size_t block = 32;
      auto i = first;
      for (; i + block <= last; i += block) lerp_block(average + i, value + i, block, weight, ones);
      lerp_block(average + i, value + i, last - i, weight, ones);
    });
  };
  constexpr std::size_t piece = (std::size_t{1} << 20U) / sizeof(Real);
  if (size <= piece) return lerp_range(0, size);
  in_parallel(((size - 1) / piece) + 1, [&](std::size_t i) { lerp_range(i * piece, std::min((i + 1) * piece, size)); });
}

/// Whether the elements fill one stretch of the host's memory from `data` on, in whatever order.
[[nodiscard]] inline bool is_one_block(const tensor_view& view) noexcept {
  std::int64_t reach = 1;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] <= 0) return false;
    reach += (view.shape[axis] - 1) * view.strides[axis];
  }
  return view.data != nullptr && reach == view.shape.product();
}

HOOKLINE_INLINE void lerp_numbers(float* average, const float* value, std::size_t size, float weight) {
  lerp_array(average, value, size, weight);
}

HOOKLINE_INLINE void lerp_numbers(double* average, const double* value, std::size_t size, double weight) {
  lerp_array(average, value, size, weight);
}

HOOKLINE_INLINE bool lerp_in_place(const tensor_view& average, const tensor_view& value, double weight) {
  if (average.shape != value.shape) refuse_changed_shape();
  if (average.type != value.type || average.strides != value.strides || !is_one_block(average) || value.data == nullptr)
    return false;
  const auto as = [&]<class Real>(Real rounded_weight) {
    lerp_numbers(static_cast<Real*>(const_cast<void*>(average.data)), static_cast<const Real*>(value.data),
                 average.size_bytes() / sizeof(Real), rounded_weight);
    return true;
  };
  if (average.type == dtype::f64) return as(weight);
  return (average.type == dtype::f32 || average.type == dtype::c64) && as(static_cast<float>(weight));
}

HOOKLINE_INLINE void refuse_changed_shape() { fail("the weights have changed shape since their moving average began"); }

}  // namespace hookline::detail
