#pragma once

#include <hookline/replicas/detail/point_to_point.hpp>

#include <bit>

namespace hookline::detail {

/// Sums follow one binary tree over the ranks, whatever the transport, the size and the timing, so every replica gets
/// the same bits, run after run. The tree holds the largest power of two of them. Each extra rank first hands its terms
/// to a partner within the tree, and gets the result back from it.
struct rank_tree {
  explicit rank_tree(const point_to_point& group) noexcept
      : size{static_cast<int>(std::bit_floor(static_cast<unsigned>(group.size())))},
        is_extra{group.rank() >= size},
        has_extra{group.rank() + size < group.size()},
        partner{is_extra ? group.rank() - size : group.rank() + size} {}

  int size;
  bool is_extra;   ///< This rank lies beyond the tree.
  bool has_extra;  ///< This rank is the partner of one that does.
  int partner;     ///< The other rank, in either case.
};

}  // namespace hookline::detail
