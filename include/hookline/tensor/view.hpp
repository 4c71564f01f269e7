#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/dtype.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace hookline {

inline constexpr std::size_t max_rank = 12;

/// A shape, strides or an index: up to max_rank integers, with no allocation.
class extents {
 public:
  constexpr extents() = default;
  template <std::integral... Sizes>
  constexpr extents(Sizes... sizes)  // NOLINT(*-explicit-*): so that {rows, columns} is a shape, in any integer type.
      : values_{static_cast<std::int64_t>(sizes)...}, size_{sizeof...(Sizes)} {}
  explicit extents(std::span<const std::int64_t> sizes) {
    for (const auto size : sizes) push_back(size);
  }

  void push_back(std::int64_t value) {
    if (size_ == max_rank) detail::fail("a tensor may have at most {} dimensions", max_rank);
    values_[size_++] = value;
  }

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] constexpr const std::int64_t* begin() const noexcept { return values_.data(); }
  [[nodiscard]] constexpr const std::int64_t* end() const noexcept { return values_.data() + size_; }
  [[nodiscard]] constexpr std::int64_t operator[](std::size_t axis) const noexcept { return values_[axis]; }
  [[nodiscard]] constexpr std::int64_t& operator[](std::size_t axis) noexcept { return values_[axis]; }

  [[nodiscard]] constexpr std::int64_t product() const noexcept {
    std::int64_t count = 1;
    for (const auto size : *this) count *= size;
    return count;
  }

  friend constexpr bool operator==(const extents& a, const extents& b) noexcept {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<std::int64_t, max_rank> values_{};
  std::size_t size_ = 0;
};

/// Such as "[784, 256]".
[[nodiscard]] inline std::string to_string(const extents& values) {
  std::string text;
  for (const auto value : values) text += fmt::format("{}{}", text.empty() ? "" : ", ", value);
  return fmt::format("[{}]", text);
}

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

/// Someone else's numbers. Strides count elements. `data` is null when the host cannot address them, as on a GPU.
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
  [[nodiscard]] constexpr std::size_t size_bytes() const noexcept { return size() * size_of(type); }
  [[nodiscard]] constexpr bool is_on_host() const noexcept { return data != nullptr || size() == 0; }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] constexpr bool is_dense() const noexcept {
    std::int64_t stride = 1;
    for (std::size_t axis = rank(); axis-- > 0; stride *= shape[axis]) {
      if (shape[axis] != 1 && strides[axis] != stride) return size() == 0;
    }
    return true;
  }

  /// Requires a dense view on the host.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {static_cast<const std::byte*>(data), size_bytes()};
  }
};

/// Such as "F32[784, 256]".
[[nodiscard]] inline std::string describe(const tensor_view& view) {
  return fmt::format("{}{}", name_of(view.type), to_string(view.shape));
}

}  // namespace hookline
