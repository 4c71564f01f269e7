#pragma once

#include <hookline/tensor/dtype.hpp>
#include <hookline/tensor/view.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// The one trait that makes a type a tensor. A specialisation has these static functions:
///
///     tensor_view view(const T&);                      always
///     void to_host(const T&, std::span<std::byte>);    if a view's data may be null: copy out, in row-major order
///     void from_host(T&, std::span<const std::byte>);  the reverse, to restore such a tensor
///     void resize(T&, const tensor_view& like);        if it can take a saved shape
///     auto own(const T&);                              if a copy of T would not own its value, as an expression
///     doesn't
template <class T>
struct tensor_traits {};

template <class T>
concept tensor = requires(const std::remove_cvref_t<T>& value) {
  { tensor_traits<std::remove_cvref_t<T>>::view(value) } -> std::same_as<tensor_view>;
};

template <tensor T>
[[nodiscard]] tensor_view view_of(const T& value) {
  return tensor_traits<T>::view(value);
}

template <>
struct tensor_traits<tensor_view> {
  static tensor_view view(const tensor_view& value) { return value; }
};

template <element T>
struct tensor_traits<T> {
  static tensor_view view(const T& value) { return {&value, {}}; }
};

namespace detail {

template <class T>
concept contiguous_numbers =
    std::ranges::contiguous_range<const T> && std::ranges::sized_range<const T> &&
    element<std::ranges::range_value_t<T>> && !std::convertible_to<const T&, std::string_view> &&
    !requires(const T& matrix) { matrix.rows(); };  // Eigen's vectors are ranges too, and have their own adapter.

}  // namespace detail

template <detail::contiguous_numbers T>
struct tensor_traits<T> {
  static tensor_view view(const T& values) { return {std::ranges::data(values), {std::ranges::size(values)}}; }

  static void resize(T& values, const tensor_view& like)
    requires requires { values.resize(like.size()); }
  {
    values.resize(like.size());
  }
};

}  // namespace hookline
