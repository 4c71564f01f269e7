#pragma once

#include <hookline/summary/string_tensor.hpp>
#include <hookline/tensor/traits.hpp>

#include <type_traits>
#include <utility>

namespace hookline {
namespace detail {

/// The value, or what it returns if it is a callable. A matrix may have an operator() too, and is left as it is.
template <class T>
[[nodiscard]] decltype(auto) evaluated(const T& value) {
  if constexpr (std::conjunction_v<std::bool_constant<!tensor<T>>, std::is_invocable<const T&>>) {
    return value();
  } else {
    return value;
  }
}

template <class T>
using evaluated_t = std::remove_cvref_t<decltype(detail::evaluated(std::declval<const T&>()))>;

}  // namespace detail

/// A tensor, or a callable that returns one.
template <class T>
concept lazy_tensor = tensor<detail::evaluated_t<T>>;

/// A string, a range or table of strings or a string_tensor, or a callable that returns one of those.
template <class T>
concept lazy_strings = detail::strings<detail::evaluated_t<T>>;

/// Either a lazy_tensor or lazy_strings.
template <class T>
concept lazy_tensor_or_strings = lazy_tensor<T> || lazy_strings<T>;

}  // namespace hookline
