#pragma once

#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/detail/strided_copy.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

namespace hookline {

HOOKLINE_INLINE void copy_elements(const tensor_view& source, void* target, const extents& target_strides) {
  if (source.size() == 0) return;
  const auto* from = static_cast<const std::byte*>(source.data);
  auto* to = static_cast<std::byte*>(target);
  if (source.is_dense() && tensor_view{source.type, source.shape, target_strides, target}.is_dense()) {
    std::memcpy(to, from, source.size_bytes());
    return;
  }
  const auto size = static_cast<std::int64_t>(size_of(source.type));
  std::array<detail::copy_axis, max_rank> axes{};
  std::size_t rank = 0;
  for (std::size_t i = 0; i < source.rank(); ++i) {
    detail::copy_axis axis{source.shape[i], source.strides[i] * size, target_strides[i] * size};
    if (axis.count == 1) continue;
    // An axis that the one before continues on both sides, as a filter's height does its width, makes one with it.
    if (rank > 0 && axes[rank - 1].from_step == axis.count * axis.from_step &&
        axes[rank - 1].to_step == axis.count * axis.to_step) {
      axis.count *= axes[--rank].count;
    }
    axes[rank++] = axis;
  }
  detail::copy_axes({axes.data(), rank}, size, from, to);
}

HOOKLINE_INLINE void copy_dense(const tensor_view& source, void* target) {
  copy_elements(source, target, row_major_strides(source.shape));
}

namespace detail {

HOOKLINE_INLINE tensor_view in_memory_order(tensor_view view) noexcept {
  for (std::size_t sorted = 1; sorted < view.rank(); ++sorted) {
    for (auto axis = sorted; axis > 0 && view.strides[axis - 1] < view.strides[axis]; --axis) {
      std::swap(view.strides[axis - 1], view.strides[axis]);
      std::swap(view.shape[axis - 1], view.shape[axis]);
    }
  }
  return view;
}

HOOKLINE_INLINE void copy_range(const tensor_view& source, std::size_t offset, std::span<std::byte> target) {
  const auto size = size_of(source.type);
  if (source.is_dense()) {
    std::memcpy(target.data(), source.bytes().data() + offset, target.size());
    return;
  }
  const auto dense_strides = row_major_strides(source.shape);
  while (!target.empty()) {  // Each turn copies the largest box that starts at the offset and fits.
    const auto flat = static_cast<std::int64_t>(offset / size);
    const auto room = static_cast<std::int64_t>(target.size() / size);
    const auto index = unravel(flat, source.shape);
    auto box = source;
    std::size_t axis = 0;
    while (flat % dense_strides[axis] != 0 || dense_strides[axis] > room) box.shape[axis++] = 1;
    box.shape[axis] = std::min(source.shape[axis] - index[axis], room / dense_strides[axis]);
    const auto first = std::inner_product(index.begin(), index.end(), source.strides.begin(), std::int64_t{0});
    box.data = static_cast<const std::byte*>(source.data) + (first * static_cast<std::int64_t>(size));
    copy_dense(box, target.data());
    offset += box.size_bytes();
    target = target.subspan(box.size_bytes());
  }
}

}  // namespace detail
}  // namespace hookline
