#pragma once

#include <hookline/support/function_ref.hpp>
#include <hookline/tensor/entry.hpp>
#include <hookline/tensor/scan.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Uninitialised memory. A large block asks for huge pages, which makes its first use several times faster.
class byte_buffer {
 public:
  [[nodiscard]] std::byte* data() const noexcept { return bytes_.get(); }

  [[nodiscard]] bool holds(const void* address) const noexcept {
    return bytes_ && reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(data()) < capacity_;
  }

  /// Makes room, without keeping the contents. There is some slack, since text varies in length from save to save.
  void reserve(std::size_t size) {
    if (bytes_ && size <= capacity_) return;
    constexpr std::size_t huge_page = 2 << 20;
    const std::size_t alignment = size >= 8 * huge_page ? huge_page : size >= 65536 ? 4096 : 64;
    bytes_.reset();
    capacity_ = (size + (size / 64) + alignment) / alignment * alignment;
    bytes_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, capacity_)));
    if (!bytes_) throw std::bad_alloc{};
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) ::madvise(data(), capacity_, MADV_HUGEPAGE);
#endif
  }

 private:
  struct release {
    void operator()(std::byte* bytes) const noexcept { std::free(bytes); }
  };

  std::unique_ptr<std::byte, release> bytes_;
  std::size_t capacity_ = 0;
};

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

  [[gnu::noinline]] explicit packing(std::span<const state_entry> entries) : offsets_(entries.size()) {
    std::array<std::vector<std::size_t>, 4> by_width;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      by_width[3 - std::countr_zero(size_of(entries[i].view.type))].push_back(i);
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
  [[nodiscard]] std::size_t offset_of(std::size_t entry) const noexcept { return offsets_[entry]; }

  /// The range starts at a multiple of 8, and is cut off at the end of the whole.
  [[gnu::noinline]] void for_each_piece(std::size_t begin, std::size_t length,
                                        function_ref<void(const piece&)> visit) const {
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

/// Throws if these bytes, which start at `offset` in the entry, hold a NaN that the entry may not hold.
[[gnu::noinline]] inline void refuse_nan(const state_entry& entry, std::size_t offset, std::span<const std::byte> bytes,
                                         std::int64_t step) {
  const auto found = entry.may_hold_nan ? std::nullopt : first_special(entry.view.type, bytes, false);
  if (!found) return;
  const auto flat = static_cast<std::int64_t>((offset / size_of(entry.view.type)) + *found);
  const auto place = entry.view.rank() == 0 ? "" : " at " + to_string(unravel(flat, entry.view.shape));
  throw non_finite_error{formatted("step {} is not saved: '{}' holds a NaN{}", step, entry.name, place), entry.name,
                         step};
}

}  // namespace hookline::detail
