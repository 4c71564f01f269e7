#pragma once

// The loops that copy elements from one layout to another.

#include <hookline/support/config.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace hookline::detail {

/// One axis of a copy: its length, and the bytes from one element to the next on each side.
struct copy_axis {
  std::int64_t count;
  std::int64_t from_step;
  std::int64_t to_step;
};

inline constexpr std::int64_t tile = 64;

/// Transposes as many lines as a vector has elements, in registers. Each round interleaves the two halves of the list.
template <class Word, std::size_t... Lane>
[[HOOKLINE_ALWAYS_INLINE]] inline void transpose_square(const std::byte* from, std::int64_t from_step, std::byte* to,
                                                        std::int64_t to_step,
                                                        std::index_sequence<Lane...> /*lanes*/) noexcept {
  constexpr std::size_t side = sizeof...(Lane);
#ifdef HOOKLINE_VECTOR
  using line HOOKLINE_VECTOR(side * sizeof(Word)) = Word;
#else
  using line = std::array<Word, side>;
#endif
  line lines[side];
  (std::memcpy(&lines[Lane], from + (std::int64_t{Lane} * from_step), sizeof(line)), ...);
  const auto mixed = [&](auto i) {
    return line{lines[(i / 2) + (Lane % 2 * side / 2)][(i % 2 * side / 2) + (Lane / 2)]...};
  };
  HOOKLINE_UNROLL(3)
  for (auto left = side; left > 1; left /= 2) {
    const line next[]{mixed(std::integral_constant<std::size_t, Lane>{})...};
    ((lines[Lane] = next[Lane]), ...);
  }
  (std::memcpy(to + (std::int64_t{Lane} * to_step), &lines[Lane], sizeof(line)), ...);
}

/// Transposes the whole squares at a tile's top left, and returns their side.
template <class Word>
std::int64_t transpose_squares(copy_axis outer, copy_axis inner, const std::byte* from, std::byte* to) noexcept {
  constexpr std::int64_t size = sizeof(Word);
  constexpr auto side = std::min<std::int64_t>(8, 16 / size);
  // Read in place, lines a power of two apart would evict each other from the cache, so they are gathered first.
  std::array<std::array<Word, tile>, tile> lines;
  if (outer.count == tile && inner.count == tile) {
    for (std::int64_t j = 0; j < tile; ++j)
      std::memcpy(&lines[static_cast<std::size_t>(j)], from + (j * inner.from_step), sizeof lines[0]);
    from = reinterpret_cast<const std::byte*>(&lines);
    inner.from_step = sizeof lines[0];
  }
  for (std::int64_t i = 0; i + side <= outer.count; i += side) {
    for (std::int64_t j = 0; j + side <= inner.count; j += side) {
      transpose_square<Word>(from + (i * size) + (j * inner.from_step), inner.from_step,
                             to + (i * outer.to_step) + (j * size), outer.to_step, std::make_index_sequence<side>{});
    }
  }
  return side;
}

/// Copies element by element, along the longer axis.
template <class Word>
void copy_box(copy_axis outer, copy_axis inner, const std::byte* from, std::byte* to) noexcept {
  if (outer.count > inner.count) std::swap(outer, inner);
  for (std::int64_t i = 0; i < outer.count; ++i) {
    HOOKLINE_UNROLL(4)
    for (std::int64_t j = 0; j < inner.count; ++j) {
      std::memcpy(to + (i * outer.to_step) + (j * inner.to_step), from + (i * outer.from_step) + (j * inner.from_step),
                  sizeof(Word));
    }
  }
}

template <class... Words>
struct copiers_of {
  static constexpr std::array squares{transpose_squares<Words>...};
  static constexpr std::array box{copy_box<Words>...};
};

/// Goes tile by tile, so that a transpose uses the whole of each cache line on both sides.
inline void copy_tiles(copy_axis outer, copy_axis inner, std::int64_t size, const std::byte* from, std::byte* to) {
  using copiers = copiers_of<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;
  const auto word = static_cast<std::size_t>(std::countr_zero(static_cast<std::uint64_t>(size)));
  if (std::abs(outer.to_step) < std::abs(inner.to_step) && outer.count > 1) std::swap(outer, inner);
  const auto copy = [&](auto copier, std::int64_t top, std::int64_t bottom, std::int64_t left, std::int64_t right) {
    return copier({bottom - top, outer.from_step, outer.to_step}, {right - left, inner.from_step, inner.to_step},
                  from + (top * outer.from_step) + (left * inner.from_step),
                  to + (top * outer.to_step) + (left * inner.to_step));
  };
  const auto reach = std::min(outer.count, inner.count) < 8 ? 16 * tile : tile;  // A thin tile can be long.
  for (std::int64_t top = 0; top < outer.count; top += reach) {
    for (std::int64_t left = 0; left < inner.count; left += reach) {
      const auto bottom = std::min(top + reach, outer.count);
      const auto right = std::min(left + reach, inner.count);
      auto done = top;
      if (outer.from_step == size && inner.to_step == size) {
        const auto side = copy(copiers::squares[word], top, bottom, left, right);
        done = bottom & -side;
        if (right % side != 0) copy(copiers::box[word], top, done, right & -side, right);
      }
      if (done < bottom) copy(copiers::box[word], done, bottom, left, right);
    }
  }
}

inline void copy_axes(std::span<const copy_axis> axes, std::int64_t size, const std::byte* from, std::byte* to) {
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
    copy_tiles(axes.size() == 2 ? outer : copy_axis{1, 0, 0}, inner, size, from, to);
  }
}

}  // namespace hookline::detail
