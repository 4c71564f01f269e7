#pragma once

#include <hookline/summary/tensor_proto.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <functional>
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

template <class T>
concept lazy_tensor_or_strings = lazy_tensor<T> || lazy_strings<T>;

/// A member of an options struct that takes a lazy_tensor, or nothing. It refers to a variable, and keeps a temporary.
class optional_tensor {
 public:
  optional_tensor() = default;
  template <class T>
    requires(!std::same_as<std::remove_cvref_t<T>, optional_tensor>) && lazy_tensor<std::remove_cvref_t<T>>
  optional_tensor(T&& value)  // NOLINT(*-explicit-*, *-forwarding-reference-overload): so that `.faces = faces` works.
      : fetch_{[held = holder<T>{std::forward<T>(value)}] {
          return host_tensor::copy_of(detail::evaluated(held.value));
        }} {}

  explicit operator bool() const noexcept { return static_cast<bool>(fetch_); }
  [[nodiscard]] host_tensor fetch() const { return fetch_(); }

 private:
  template <class T>
  struct holder {
    T value;
  };

  std::function<host_tensor()> fetch_;
};

}  // namespace hookline
