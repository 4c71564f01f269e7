#pragma once

#include <hookline/state/entry.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace hookline::detail {

/// So much stays in a core's cache, from one pass over it to the next.
inline constexpr std::size_t chunk_size = 512 << 10;

/// Lays entries end to end, the widest elements first, so that each is aligned and there are no gaps.
class packing {
 public:
  /// The part of one entry that lies in a range of the whole.
  struct piece {
    std::size_t entry;
    std::size_t offset_in_entry;
    std::size_t offset_in_range;
    std::size_t size;
  };

  explicit packing(std::span<const state_entry> entries)
      : packing{entries, [](const state_entry& /*entry*/) { return true; }} {}

  /// Lays out only some of the entries.
  packing(std::span<const state_entry> entries, function_ref<bool(const state_entry&)> is_included)
      : offsets_(entries.size()) {
    std::array<std::vector<std::size_t>, 4> by_width;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!is_included(entries[i])) continue;
      by_width[static_cast<std::size_t>(3 - std::countr_zero(size_of(entries[i].view.type)))].push_back(i);
      offsets_[i] = entries[i].view.size_bytes();
    }
    for (const auto& group : by_width) {
      for (const auto i : group) {
        if (offsets_[i] != 0) order_.push_back(i);
        size_ += std::exchange(offsets_[i], size_);
      }
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t chunks() const noexcept { return (size_ + chunk_size - 1) / chunk_size; }
  [[nodiscard]] std::size_t offset_of(std::size_t entry) const noexcept { return offsets_[entry]; }

  /// Visits the entries' parts that lie in a range, which starts at a multiple of 8 and is cut off at the end.
  void for_each_piece(std::size_t begin, std::size_t length, function_ref<void(const piece&)> visit) const {
    const auto end = std::min(begin + length, size_);
    auto next = std::partition_point(order_.begin(), order_.end(), [&](auto i) { return offsets_[i] <= begin; });
    for (auto at = begin; at < end; ++next) {
      const auto entry = *std::prev(next);
      const auto stop = next == order_.end() ? end : std::min(end, offsets_[*next]);
      visit(piece{entry, at - offsets_[entry], at - begin, stop - at});
      at = stop;
      if (next == order_.end()) break;
    }
  }

 private:
  std::vector<std::size_t> offsets_;
  std::vector<std::size_t> order_;
  std::size_t size_ = 0;
};

}  // namespace hookline::detail
