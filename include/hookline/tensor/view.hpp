#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/dtype.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace hookline {

/// The most dimensions that a tensor may have.
inline constexpr std::size_t max_rank = 12;

/// A shape, strides or an index: up to max_rank integers, with no allocation.
class extents {
 public:
  constexpr extents() = default;
  template <std::integral... Sizes>
  constexpr extents(Sizes... sizes)  // NOLINT(*-explicit-*): so that {rows, columns} is a shape, in any integer type.
      : values_{static_cast<std::int64_t>(sizes)...}, size_{sizeof...(Sizes)} {}
  /// Throws if there are more than max_rank sizes.
  explicit extents(std::span<const std::int64_t> sizes);

  /// Adds a last dimension, and throws if there are max_rank already.
  void push_back(std::int64_t value);

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] constexpr const std::int64_t* begin() const noexcept { return values_; }
  [[nodiscard]] constexpr const std::int64_t* end() const noexcept { return values_ + size_; }
  [[nodiscard]] constexpr std::int64_t operator[](std::size_t axis) const noexcept { return values_[axis]; }
  [[nodiscard]] constexpr std::int64_t& operator[](std::size_t axis) noexcept { return values_[axis]; }

  /// The number of elements in a tensor of this shape.
  [[nodiscard]] constexpr std::int64_t product() const noexcept {
    std::int64_t count = 1;
    for (const auto size : *this) count *= size;
    return count;
  }

  friend constexpr bool operator==(const extents& a, const extents& b) noexcept {
    if (a.size_ != b.size_) return false;
    for (std::size_t axis = 0; axis < a.size_; ++axis) {
      if (a.values_[axis] != b.values_[axis]) return false;
    }
    return true;
  }

 private:
  std::int64_t values_[max_rank]{};
  std::size_t size_ = 0;
};

/// The integers as text, such as "[784, 256]".
[[nodiscard]] std::string to_string(const extents& values);

/// The strides of a tensor of this shape that lies in row-major order with no gaps.
[[nodiscard]] constexpr extents row_major_strides(extents shape) noexcept {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto size = shape[axis];
    shape[axis] = stride;
    stride *= size;
  }
  return shape;
}

/// The index of the element that stands at this place in row-major order.
[[nodiscard]] constexpr extents unravel(std::int64_t flat, extents shape) noexcept {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto size = shape[axis];
    shape[axis] = flat % size;
    flat /= size;
  }
  return shape;
}

/// Describes a tensor's elements without owning them. Strides count elements, not bytes. `data` is null when the host
/// cannot address the elements, as on a GPU. A constructor that takes no strides assumes row-major order.
struct tensor_view {
  dtype type = dtype::f32;
  extents shape;
  extents strides;
  const void* data = nullptr;

  constexpr tensor_view() = default;
  constexpr tensor_view(dtype element_type, const extents& sizes, const extents& steps, const void* first) noexcept
      : type{element_type}, shape{sizes}, strides{steps}, data{first} {}
  constexpr tensor_view(dtype element_type, const extents& sizes, const void* first) noexcept
      : tensor_view{element_type, sizes, row_major_strides(sizes), first} {}
  template <element T>
  constexpr tensor_view(const T* first, const extents& sizes) noexcept : tensor_view{dtype_of<T>, sizes, first} {}

  [[nodiscard]] constexpr std::size_t rank() const noexcept { return shape.size(); }
  [[nodiscard]] constexpr std::size_t size() const noexcept { return static_cast<std::size_t>(shape.product()); }
  [[nodiscard]] constexpr std::size_t size_bytes() const noexcept {
    const auto count = size();
    return (count / 8 * bits_in(type)) + (count % 8 * bits_in(type) / 8);
  }

  /// Whether the host can read the elements. That is true of any tensor that has none.
  [[nodiscard]] constexpr bool is_on_host() const noexcept { return data != nullptr || size() == 0; }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] constexpr bool is_dense() const noexcept {
    std::int64_t stride = 1;
    for (std::size_t axis = rank(); axis-- > 0; stride *= shape[axis]) {
      if (shape[axis] != 1 && strides[axis] != stride) return size() == 0;
    }
    return true;
  }

  /// The elements' bytes. The view must be dense and on the host.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept;
};

/// The dtype and the shape as text, such as "F32[784, 256]".
[[nodiscard]] std::string describe(const tensor_view& view);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/view.ipp>
#endif
