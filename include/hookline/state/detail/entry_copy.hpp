#pragma once

#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/read_part.hpp>
#include <hookline/state/detail/refuse_nan.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/parallel.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace hookline::detail {

/// A copy of entries into one buffer, where they lie as they do in a file. It can be made in parts, by several threads.
class entry_copy {
 public:
  /// Makes room, and waits for the entries' devices. Given a step, the copy refuses a NaN as a save of that step does.
  entry_copy(std::span<state_entry> entries, byte_buffer& buffer, std::optional<std::int64_t> checked_step)
      : entries_{entries}, layout_{entries}, checked_step_{checked_step} {
    buffer.reserve(layout_.size());
    first_ = buffer.data();
    wait_for_devices(entries);
  }

  [[nodiscard]] std::span<const state_entry> entries() const noexcept { return entries_; }

  /// Copies these entries now. All that lack `can_read_parts` must be among them.
  void copy(function_ref<bool(const state_entry&)> is_wanted) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (!can_read_parts(entries_[i])) entries_[i].copy_to({place_of(i), entries_[i].view.size_bytes()});
    }
    const packing wanted{entries_, is_wanted};
    in_parallel(wanted.chunks(), [&](std::size_t chunk) { copy_chunk(wanted, 0, chunk); });
  }

  /// Copies one chunk of a packing of the entries from this one on.
  void copy_chunk(const packing& part, std::size_t first_entry, std::size_t chunk) const {
    byte_buffer scratch;
    const bool is_large = layout_.size() > (8U << 20U);
    part.for_each_piece(chunk * chunk_size, chunk_size, [&](const packing::piece& piece) {
      const auto& entry = entries_[first_entry + piece.entry];
      const std::span target{place_of(first_entry + piece.entry) + piece.offset_in_entry, piece.size};
      std::span<const std::byte> copied = target;
      if (is_large && entry.view.is_on_host() && entry.view.is_dense()) {
        copied = entry.view.bytes().subspan(piece.offset_in_entry, piece.size);  // This side is in the cache.
        copy_past_cache(copied, target.data());
      } else if (is_large && entry.view.is_on_host()) {
        scratch.reserve(piece.size);  // A transpose writes out of order, which is quick only within the cache.
        copy_range(entry.view, piece.offset_in_entry, {scratch.data(), piece.size});
        copied = {scratch.data(), piece.size};
        copy_past_cache(copied, target.data());
      } else if (can_read_parts(entry)) {
        read_part(entry, piece.offset_in_entry, target);
      }
      if (checked_step_) refuse_nan(entry, piece.offset_in_entry, copied, *checked_step_);
    });
  }

  /// Once all are copied, makes the entries refer to the copy, and let go of the originals.
  void finish() const noexcept {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      auto& entry = entries_[i];
      entry.view.strides = row_major_strides(entry.view.shape);
      entry.view.data = place_of(i);
      entry.device_address = nullptr;
      entry.frozen_version = 0;
      entry.access = {};
      entry.reader = nullptr;
      entry.fence = nullptr;
      entry.owner.reset();
    }
  }

 private:
  [[nodiscard]] std::byte* place_of(std::size_t entry) const noexcept { return first_ + layout_.offset_of(entry); }

  std::span<state_entry> entries_;
  packing layout_;
  std::optional<std::int64_t> checked_step_;
  std::byte* first_ = nullptr;
};

/// Copies all of the entries at once, and makes them refer to the copy.
inline void copy_entries_into(byte_buffer& buffer, std::span<state_entry> entries,
                              std::optional<std::int64_t> checked_step) {
  const entry_copy whole{entries, buffer, checked_step};
  whole.copy([](const state_entry& /*entry*/) { return true; });
  whole.finish();
}

}  // namespace hookline::detail
