#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace hookline {

/// Copies any tensor out in row-major order, wherever it lives. `target` has the size of its view.
template <tensor T>
void copy_to_host(const T& value, std::span<std::byte> target) {
  if (const auto view = view_of(value); view.is_on_host()) {
    copy_dense(view, target.data());
  } else if constexpr (requires { tensor_traits<T>::to_host(value, target); }) {
    tensor_traits<T>::to_host(value, target);
  } else {
    detail::fail("a {} tensor has no data on the host, and its tensor_traits have no to_host", describe(view));
  }
}

/// A tensor that the host can read: borrowed where the original allows, and otherwise a copy that it keeps alive.
class host_tensor {
 public:
  host_tensor() = default;

  /// Borrows a tensor that is on the host, strides and all, and copies any other.
  template <tensor T>
  [[nodiscard]] static host_tensor of(const T& value) {
    const auto view = view_of(value);
    return view.is_on_host() ? host_tensor{view} : copy_of(value);
  }

  /// Borrows a tensor that is on the host and dense, and copies any other.
  template <tensor T>
  [[nodiscard]] static host_tensor dense(const T& value) {
    const auto view = view_of(value);
    return view.is_on_host() && view.is_dense() ? host_tensor{view} : copy_of(value);
  }

  template <tensor T>
  [[nodiscard]] static host_tensor copy_of(const T& value) {
    const auto view = view_of(value);
    host_tensor copy;
    copy.storage_.reset(new std::byte[view.size_bytes()]);
    copy.view_ = {view.type, view.shape, copy.storage_.get()};
    copy_to_host(value, {copy.storage_.get(), view.size_bytes()});
    return copy;
  }

  [[nodiscard]] const tensor_view& view() const noexcept { return view_; }

  /// Some of the same elements, which it keeps alive as this does.
  [[nodiscard]] host_tensor part(const tensor_view& elements) const noexcept { return {elements, storage_}; }

 private:
  explicit host_tensor(const tensor_view& borrowed) : view_{borrowed} {}
  host_tensor(const tensor_view& elements, std::shared_ptr<std::byte[]> storage) noexcept
      : view_{elements}, storage_{std::move(storage)} {}

  tensor_view view_{dtype::f32, {0}, nullptr};
  std::shared_ptr<std::byte[]> storage_;
};

template <>
struct tensor_traits<host_tensor> {
  static tensor_view view(const host_tensor& value) { return value.view(); }
};

/// The element of a dense host view at this place in row-major order.
[[nodiscard]] inline double element_at(const tensor_view& view, std::size_t flat) {
  return visit_real(view.type, [&](auto number) {
    std::memcpy(&number, view.bytes().data() + (flat * sizeof number), sizeof number);
    return static_cast<double>(number);
  });
}

/// The value of a number, or of a tensor with one element.
template <tensor T>
[[nodiscard]] double scalar_value(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    if (const auto view = view_of(value); view.size() != 1) {
      detail::fail("expected a single number, and found {}", describe(view));
    }
    return element_at(host_tensor::dense(value).view(), 0);
  }
}

}  // namespace hookline
