#pragma once

// TensorFlow's buckets, whose edges are 0 and ±1e-12 × 1.1^n, and a way to find a number's bucket with one look-up.
// It looks only at bits, so it holds under -ffast-math.

#include <hookline/support/config.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace hookline::detail {

inline constexpr std::size_t edge_count = 774;

/// Zero, the positive edges below 1e20, and the largest double.
inline constexpr auto bucket_edges = [] {
  std::array<double, edge_count + 2> edges{0, 1e-12};
  for (std::size_t i = 2; i <= edge_count; ++i) edges[i] = edges[i - 1] * 1.1;
  edges.back() = std::numeric_limits<double>::max();
  return edges;
}();

/// Values are counted in slots, which run outwards from zero for each sign.
struct slots {
  /// Slot i holds [edge i, edge i + 1).
  static constexpr std::size_t positive = 0;
  static constexpr std::size_t negative_zero = edge_count + 1;
  /// Slot negative + i holds [-edge i + 1, -edge i).
  static constexpr std::size_t negative = negative_zero + 1;
  static constexpr std::size_t non_finite = negative + edge_count + 1;
  static constexpr std::size_t count = non_finite + 1;
};

/// A number's sign, exponent and first four bits of mantissa name a cell too narrow to hold two edges. The cell's entry
/// is what to add to the number so that those bits become its slot: the carry from below decides the side of the edge.
template <class Real>
class slot_table {
 public:
  using bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

  [[nodiscard]] static const slot_table& instance() {
    static const slot_table table;
    return table;
  }

  [[nodiscard]] std::size_t slot_of(bits number) const noexcept {
    return (number + entries_[number >> shift]) >> shift;
  }

 private:
  static constexpr int shift = std::numeric_limits<Real>::digits - 5;
  static constexpr bits cell_width = bits{1} << shift;
  static constexpr bits sign = bits{1} << ((8 * sizeof(bits)) - 1);
  static constexpr bits infinity = sign - (16 * cell_width);

  slot_table() {
    fill(0, slots::positive, 1);
    fill(sign, slots::negative_zero, 0);
  }

  /// The least magnitude past an edge. A bucket includes its left edge, which is the outer one if it is negative.
  [[nodiscard]] static bits crossing(std::size_t edge, bool is_negative) noexcept {
    if (edge > edge_count) return infinity;
    const volatile auto rounded = static_cast<Real>(bucket_edges[edge]);  // Or -ffast-math skips the rounding.
    const Real nearest = rounded;
    const auto widened = std::bit_cast<std::uint64_t>(static_cast<double>(nearest));
    const auto exact = std::bit_cast<std::uint64_t>(bucket_edges[edge]);
    return std::bit_cast<bits>(nearest) + (widened < exact + (is_negative ? 1 : 0) ? 1 : 0);
  }

  void fill(bits side, bits slot, std::size_t edge) noexcept {
    const auto set = [this, side](bits cell, bits target) {
      entries_[(side >> shift) + cell] = (target << shift) - side - (cell << shift);
    };
    for (bits cell = 0; cell < infinity >> shift; ++cell) {
      set(cell, slot);
      if (const bits ahead = crossing(edge, side != 0) - (cell << shift); ahead < cell_width) {
        entries_[(side >> shift) + cell] += cell_width - ahead;
        ++slot;
        ++edge;
      }
    }
    for (bits cell = infinity >> shift; cell < sign >> shift; ++cell) set(cell, slots::non_finite);
  }

  std::array<bits, 2 * (sign >> shift)> entries_;
};

}  // namespace hookline::detail
