#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/detail/erased_tensor.hpp>
#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace hookline {
namespace detail {

void copy_out(const erased_tensor& source, std::span<std::byte> target);
[[nodiscard]] double only_element(const erased_tensor& source);

}  // namespace detail

/// Copies any tensor out in row-major order, wherever it lives. `target` has as many bytes as the tensor's view.
template <tensor T>
void copy_to_host(const T& value, std::span<std::byte> target) {
  detail::copy_out(detail::erased_tensor::of(value), target);
}

/// A tensor that the host can read: borrowed where the original allows, and otherwise a copy that it keeps alive.
/// Copies of a host_tensor share their elements.
class host_tensor {
 public:
  /// Makes a tensor with no elements.
  host_tensor() noexcept;
  host_tensor(const host_tensor& other) noexcept;
  host_tensor(host_tensor&& other) noexcept;
  host_tensor& operator=(const host_tensor& other) noexcept;
  host_tensor& operator=(host_tensor&& other) noexcept;
  ~host_tensor();

  /// Borrows a tensor that is on the host, strides and all, and copies any other.
  template <tensor T>
  [[nodiscard]] static host_tensor of(const T& value) {
    return of(detail::erased_tensor::of(value));
  }
  [[nodiscard]] static host_tensor of(const detail::erased_tensor& source);

  /// Borrows a tensor that is on the host and dense, and copies any other.
  template <tensor T>
  [[nodiscard]] static host_tensor dense(const T& value) {
    return dense(detail::erased_tensor::of(value));
  }
  [[nodiscard]] static host_tensor dense(const detail::erased_tensor& source);

  /// Makes a dense copy, which does not depend on the original.
  template <tensor T>
  [[nodiscard]] static host_tensor copy_of(const T& value) {
    return copy_of(detail::erased_tensor::of(value));
  }
  [[nodiscard]] static host_tensor copy_of(const detail::erased_tensor& source);

  [[nodiscard]] const tensor_view& view() const noexcept { return view_; }

  /// A tensor of some of the same elements. If this one keeps them alive, so does the result.
  [[nodiscard]] host_tensor part(const tensor_view& elements) const noexcept;

 private:
  host_tensor(const tensor_view& elements, std::shared_ptr<const void> storage) noexcept;

  tensor_view view_;
  std::shared_ptr<const void> storage_;
};

template <>
struct tensor_traits<host_tensor> {
  static tensor_view view(const host_tensor& value) { return value.view(); }
};

/// The element of a dense host view at this place in row-major order. It throws for complex numbers.
[[nodiscard]] double element_at(const tensor_view& view, std::size_t flat);

/// The value of a number, or of a tensor with one element. It throws for any other tensor.
template <tensor T>
[[nodiscard]] double scalar_value(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    return detail::only_element(detail::erased_tensor::of(value));
  }
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/host_tensor.ipp>
#endif
