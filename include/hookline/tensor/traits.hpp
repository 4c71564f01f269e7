#pragma once

#include <hookline/tensor/device_reader.hpp>
#include <hookline/tensor/dtype.hpp>
#include <hookline/tensor/view.hpp>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

/// The one trait that makes a type a tensor. A specialisation has these static functions:
///
///     tensor_view view(const T&);                      always
///     void to_host(const T&, std::span<std::byte>);    if a view's data may be null: copy out, in row-major order
///     void from_host(T&, std::span<const std::byte>);  the reverse, to restore such a tensor
///     const void* device_address(const T&);            if it lies on a device, in the layout that its view gives
///     device_reader* reader(const T&);                 if any thread can read from that address
///     void resize(T&, const tensor_view& like);        if it can take a saved shape
///     bool can_resize(const T&, const tensor_view&);   which ones, if not just those of its own dtype and rank
///     auto own(const T&);                              if a copy of T would not own its value, as with an expression
///     constexpr bool read_only = true;                 if nothing may be restored through its view
///
/// For a tensor on a device, nan_guard also looks for a class `deferred_check`, and moving_average for `lerp`.
template <class T>
struct tensor_traits {};

/// A type that has tensor_traits.
template <class T>
concept tensor = requires(const std::remove_cvref_t<T>& value) {
  { tensor_traits<std::remove_cvref_t<T>>::view(value) } -> std::same_as<tensor_view>;
};

/// A tensor's dtype, shape, strides and address on the host. It never waits for a device.
template <tensor T>
[[nodiscard]] tensor_view view_of(const T& value) {
  return tensor_traits<T>::view(value);
}

/// The address of a tensor's first element on its device, or null if its tensor_traits give none.
template <tensor T>
[[nodiscard]] const void* device_address_of(const T& value) {
  if constexpr (requires { tensor_traits<T>::device_address(value); }) {
    return tensor_traits<T>::device_address(value);
  } else {
    return nullptr;
  }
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

/// The usual tensor is known by its name, since the range concepts take long to check.
template <class T>
inline constexpr bool is_number_vector = false;
template <element T>
inline constexpr bool is_number_vector<std::vector<T>> = !std::same_as<T, bool>;

/// A matrix or a tensor of some library, by the usual ways to ask for a shape. It may be a range of its elements too,
/// but taking it for one would lose that shape. Armadillo's vectors have only a length to lose.
// clang-format off
template <class T>
concept has_own_shape =
    (requires(const T& x) { x.rows(); }     || requires(const T& x) { x.rows; }   ||
     requires(const T& x) { x.n_rows; }     || requires(const T& x) { x.nrows(); } ||
     requires(const T& x) { x.num_rows(); } || requires(const T& x) { x.size1(); } ||
     requires(const T& x) { x.height(); }   || requires(const T& x) { x.height; }  ||
     requires(const T& x) { x.shape(); }    || requires(const T& x) { x.shape; }   ||
     requires(const T& x) { x.dims(); }     || requires(const T& x) { x.dims; }    ||
     requires(const T& x) { x.sizes(); }    || requires(const T& x) { x.dimensions(); } ||
     requires(const T& x) { x.extents(); }  || requires(const T& x) { x.extent(0); } ||
     requires(T& x) { x(0, 0); }) &&
    !requires { requires T::is_col || T::is_row; };
// clang-format on

template <class T>
concept contiguous_range_of_numbers =
    std::ranges::contiguous_range<const T> && std::ranges::sized_range<const T> &&
    element<std::ranges::range_value_t<T>> && !std::convertible_to<const T&, std::string_view> && !has_own_shape<T>;

/// Such as std::vector<float>, std::array<int, 3> and std::span<double>.
template <class T>
concept contiguous_numbers = is_number_vector<T> || contiguous_range_of_numbers<T>;

/// Contiguous floats or doubles. The code that runs on every step takes these without making a view.
template <class T>
concept float_array = contiguous_numbers<T> && std::floating_point<std::ranges::range_value_t<T>>;

/// Such as std::deque<float> and std::vector<bool>.
template <class T>
concept scattered_numbers = !is_number_vector<T> && !std::ranges::contiguous_range<const T> &&
                            element<typename T::value_type> && requires(T& values, typename T::value_type value) {
                              values.push_back(value);
                              values.resize(values.size());
                            } && !has_own_shape<T>;

template <class T>
concept read_only_tensor = tensor_traits<T>::read_only;

template <class T>
void resize_numbers(T& values, std::size_t size) {
  values.resize(size);
}

/// A vector's growth is much code, so that of the usual weights is compiled once.
void resize_numbers(std::vector<float>& values, std::size_t size);

}  // namespace detail

template <detail::scattered_numbers T>
struct tensor_traits<T> {
  using number = T::value_type;

  static tensor_view view(const T& values) { return {dtype_of<number>, {values.size()}, nullptr}; }
  static void resize(T& values, const tensor_view& like) { values.resize(like.size()); }

  static void to_host(const T& values, std::span<std::byte> bytes) {
    auto* next = bytes.data();
    for (const number value : values) {
      std::memcpy(next, &value, sizeof value);
      next += sizeof value;
    }
  }

  static void from_host(T& values, std::span<const std::byte> bytes) {
    const auto* next = bytes.data();
    for (auto&& slot : values) {
      number value{};
      std::memcpy(static_cast<void*>(&value), next, sizeof value);
      next += sizeof value;
      slot = value;
    }
  }
};

template <detail::contiguous_numbers T>
struct tensor_traits<T> {
  static constexpr bool read_only =
      std::is_const_v<std::remove_pointer_t<decltype(std::ranges::data(std::declval<T&>()))>>;

  static tensor_view view(const T& values) { return {std::ranges::data(values), {std::ranges::size(values)}}; }

  static void resize(T& values, const tensor_view& like)
    requires requires { values.resize(like.size()); }
  {
    detail::resize_numbers(values, like.size());
  }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/traits.ipp>
#endif
