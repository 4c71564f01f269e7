#pragma once

#include <hookline/tensor/view.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

namespace hookline {
namespace detail {

/// One axis of a copy: its length, and the bytes from one element to the next on each side.
struct copy_axis {
  std::int64_t count;
  std::int64_t from_step;
  std::int64_t to_step;
};

inline constexpr std::int64_t tile = 32;

/// Gathers the tile's lines first. Read in place, lines a power of two apart would evict each other from the cache.
template <std::size_t Size>
void transpose_tile(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step) {
  std::array<std::array<std::byte, tile * Size>, tile> lines;
  for (std::int64_t j = 0; j < tile; ++j) std::memcpy(lines[j].data(), from + (j * from_step), tile * Size);
  for (std::size_t i = 0; i < tile; ++i, to += to_step) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < tile; ++j) std::memcpy(to + (j * Size), &lines[j][i * Size], Size);
  }
}

/// Goes tile by tile, so that a transpose uses the whole of each cache line on both sides.
template <std::size_t Size>
void copy_tiles(copy_axis outer, copy_axis inner, const std::byte* from, std::byte* to) {
  if (std::abs(outer.to_step) < std::abs(inner.to_step) && outer.count > 1) std::swap(outer, inner);
  const bool is_transpose = outer.from_step == Size && inner.to_step == Size;
  for (std::int64_t top = 0; top < outer.count; top += tile) {
    for (std::int64_t left = 0; left < inner.count; left += tile) {
      const auto width = std::min(tile, inner.count - left);
      const auto height = std::min(tile, outer.count - top);
      const auto* source = from + (top * outer.from_step) + (left * inner.from_step);
      auto* target = to + (top * outer.to_step) + (left * inner.to_step);
      if (is_transpose && width == tile && height == tile) {
        transpose_tile<Size>(source, inner.from_step, target, outer.to_step);
        continue;
      }
      for (std::int64_t i = 0; i < height; ++i) {
        for (std::int64_t j = 0; j < width; ++j) {
          std::memcpy(target + (i * outer.to_step) + (j * inner.to_step),
                      source + (i * outer.from_step) + (j * inner.from_step), Size);
        }
      }
    }
  }
}

[[gnu::noinline]] inline void copy_axes(std::span<const copy_axis> axes, std::int64_t size, const std::byte* from,
                                        std::byte* to) {
  const auto outer = axes.front();
  const auto inner = axes.back();
  const bool has_dense_rows = inner.from_step == size && inner.to_step == size;
  if (axes.size() > (has_dense_rows ? 1U : 2U)) {
    for (std::int64_t i = 0; i < outer.count; ++i) {
      copy_axes(axes.subspan(1), size, from + (i * outer.from_step), to + (i * outer.to_step));
    }
  } else if (has_dense_rows) {
    std::memcpy(to, from, static_cast<std::size_t>(inner.count * size));
  } else {
    const auto copy = size == 1 ? copy_tiles<1> : size == 2 ? copy_tiles<2> : size == 4 ? copy_tiles<4> : copy_tiles<8>;
    copy(axes.size() == 2 ? outer : copy_axis{1, 0, 0}, inner, from, to);
  }
}

}  // namespace detail

/// Copies a host tensor's elements to memory of the same shape and dtype that is laid out with these strides.
[[gnu::noinline]] inline void copy_elements(const tensor_view& source, void* target, const extents& target_strides) {
  if (source.size() == 0) return;
  const auto* from = static_cast<const std::byte*>(source.data);
  auto* to = static_cast<std::byte*>(target);
  if (source.is_dense() && tensor_view{source.type, source.shape, target_strides, target}.is_dense()) {
    std::memcpy(to, from, source.size_bytes());
    return;
  }
  const auto size = static_cast<std::int64_t>(size_of(source.type));
  std::array<detail::copy_axis, max_rank> axes{};
  for (std::size_t i = 0; i < source.rank(); ++i) {
    axes[i] = {source.shape[i], source.strides[i] * size, target_strides[i] * size};
  }
  detail::copy_axes({axes.data(), source.rank()}, size, from, to);
}

/// Copies a host tensor's elements out in row-major order.
inline void copy_dense(const tensor_view& source, void* target) {
  copy_elements(source, target, row_major_strides(source.shape));
}

namespace detail {

/// The same elements with the axes in the order of memory, so that a transposed tensor needs no copy.
[[nodiscard, gnu::noinline]] inline tensor_view in_memory_order(tensor_view view) noexcept {
  for (std::size_t sorted = 1; sorted < view.rank(); ++sorted) {
    for (auto axis = sorted; axis > 0 && view.strides[axis - 1] < view.strides[axis]; --axis) {
      std::swap(view.strides[axis - 1], view.strides[axis]);
      std::swap(view.shape[axis - 1], view.shape[axis]);
    }
  }
  return view;
}

/// Fills `target` with a host tensor's bytes in row-major order, from `offset` on. Both count whole elements.
[[gnu::noinline]] inline void copy_range(const tensor_view& source, std::size_t offset, std::span<std::byte> target) {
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
