#pragma once

#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// A value that outlives the step's locals: an expression is evaluated, and a view is copied.
template <class T>
[[nodiscard]] constexpr auto to_owned(T&& value) {
  using plain = std::remove_cvref_t<T>;
  if constexpr (requires { tensor_traits<plain>::own(value); }) {
    return tensor_traits<plain>::own(value);
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return std::string{std::forward<T>(value)};
  } else if constexpr (tensor<plain> && (std::same_as<plain, tensor_view> || std::is_array_v<plain> ||
                                         std::ranges::enable_borrowed_range<plain>)) {
    return host_tensor::copy_of(value);
  } else {
    return std::forward<T>(value);
  }
}

/// The type that `to_owned` gives.
template <class T>
using owned = decltype(to_owned(std::declval<T>()));

}  // namespace hookline
