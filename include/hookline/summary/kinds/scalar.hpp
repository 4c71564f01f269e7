#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <string_view>
#include <type_traits>

namespace hookline::detail {

/// TensorBoard's fast loader drops a scalar of any other type.
template <tensor T>
[[nodiscard]] float float_of(std::string_view tag, const T& value) {
  if constexpr (!std::is_arithmetic_v<T>) {
    const auto view = view_of(value);
    if (view.size() != 1) fail("the scalar '{}' needs one number, and was given {}", tag, describe(view));
  }
  return static_cast<float>(scalar_value(value));
}

[[nodiscard]] inline encoded_event scalar_event(std::string_view tag, float value) {
  return summary_event(tag, scalars_plugin, message{}.float32(2, value));
}

}  // namespace hookline::detail
