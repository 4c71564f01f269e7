#pragma once

#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace hookline::detail {

using to_host_function = void (*)(const void*, std::span<std::byte>);
using from_host_function = void (*)(void*, std::span<const std::byte>);

template <class T>
void call_to_host(const void* value, std::span<std::byte> bytes) {
  tensor_traits<T>::to_host(*static_cast<const T*>(value), bytes);
}

template <class T>
void call_from_host(void* value, std::span<const std::byte> bytes) {
  tensor_traits<T>::from_host(*static_cast<T*>(value), bytes);
}

/// A type's to_host, or null if its tensor_traits have none.
template <class T>
inline constexpr to_host_function to_host_of = nullptr;
template <class T>
  requires requires(const T& value, std::span<std::byte> bytes) { tensor_traits<T>::to_host(value, bytes); }
inline constexpr to_host_function to_host_of<T> = &call_to_host<T>;

/// A type's from_host, or null if its tensor_traits have none.
template <class T>
inline constexpr from_host_function from_host_of = nullptr;
template <class T>
  requires requires(T& value, std::span<const std::byte> bytes) { tensor_traits<T>::from_host(value, bytes); }
inline constexpr from_host_function from_host_of<T> = &call_from_host<T>;

/// All that it takes to read any tensor, so that the code which reads it need not be a template.
struct erased_tensor {
  tensor_view view;
  const void* object;
  to_host_function to_host;

  template <tensor T>
  [[nodiscard]] static erased_tensor of(const T& value) {
    return {tensor_traits<T>::view(value), std::addressof(value), to_host_of<T>};
  }
};

}  // namespace hookline::detail
