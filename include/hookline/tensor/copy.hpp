#pragma once

#include <hookline/tensor/view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace hookline {
namespace detail {

template <std::size_t Size>
void copy_from_axis(const tensor_view& source, const extents& target_strides, std::size_t axis, const std::byte* from,
                    std::byte* to) {
  constexpr auto size = static_cast<std::int64_t>(Size);
  const auto from_step = source.strides[axis] * size;
  const auto to_step = target_strides[axis] * size;
  const auto count = source.shape[axis];
  if (axis + 1 < source.rank()) {
    for (std::int64_t i = 0; i < count; ++i) {
      copy_from_axis<Size>(source, target_strides, axis + 1, from + (i * from_step), to + (i * to_step));
    }
  } else if (from_step == size && to_step == size) {
    std::memcpy(to, from, static_cast<std::size_t>(count * size));
  } else {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + (i * to_step), from + (i * from_step), Size);
  }
}

}  // namespace detail

/// Copies a host tensor's elements to memory of the same shape and dtype that is laid out with these strides.
inline void copy_elements(const tensor_view& source, void* target, const extents& target_strides) {
  if (source.size() == 0) return;
  const auto* from = static_cast<const std::byte*>(source.data);
  auto* to = static_cast<std::byte*>(target);
  if (source.is_dense() && tensor_view{source.type, source.shape, target_strides, target}.is_dense()) {
    std::memcpy(to, from, source.size_bytes());
    return;
  }
  switch (size_of(source.type)) {
    case 1: detail::copy_from_axis<1>(source, target_strides, 0, from, to); break;
    case 2: detail::copy_from_axis<2>(source, target_strides, 0, from, to); break;
    case 4: detail::copy_from_axis<4>(source, target_strides, 0, from, to); break;
    default: detail::copy_from_axis<8>(source, target_strides, 0, from, to); break;
  }
}

/// Copies a host tensor's elements out in row-major order.
inline void copy_dense(const tensor_view& source, void* target) {
  copy_elements(source, target, row_major_strides(source.shape));
}

}  // namespace hookline
