#pragma once

#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/refuse_nan.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/tensor/copy.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hookline {

HOOKLINE_INLINE snapshot::snapshot() noexcept = default;
HOOKLINE_INLINE snapshot::snapshot(const snapshot& other) { assign(other.entries_); }
HOOKLINE_INLINE snapshot::snapshot(snapshot&& other) noexcept = default;
HOOKLINE_INLINE snapshot& snapshot::operator=(snapshot&& other) noexcept = default;
HOOKLINE_INLINE snapshot::~snapshot() = default;

HOOKLINE_INLINE snapshot& snapshot::operator=(const snapshot& other) {
  if (this != &other) assign(other.entries_);
  return *this;
}

HOOKLINE_INLINE void snapshot::capture(std::vector<state_entry>& entries, std::optional<std::int64_t> checked_step) {
  entries_.swap(entries);
  try {
    copy_in(checked_step);
  } catch (...) {
    entries_.clear();
    throw;
  }
}

HOOKLINE_INLINE void snapshot::restore_into(state_argument target) const {
  detail::restore_entries(entries_, target, {.resize = true}, "the snapshot");
}

HOOKLINE_INLINE bool snapshot::empty() const noexcept { return entries_.empty(); }

HOOKLINE_INLINE void snapshot::capture_source(detail::state_source source) {
  auto entries = detail::list_source(source);
  capture(entries);
}

HOOKLINE_INLINE void snapshot::copy_in(std::optional<std::int64_t> checked_step) {
  const detail::packing layout{entries_};
  const bool copies_itself = std::any_of(entries_.begin(), entries_.end(),
                                         [&](const state_entry& entry) { return buffer_.holds(entry.view.data); });
  const auto former = copies_itself ? std::move(buffer_) : detail::byte_buffer{};
  buffer_.reserve(layout.size());
  const bool is_large = layout.size() > (8U << 20U);
  const auto place_of = [&](std::size_t i) { return buffer_.data() + layout.offset_of(i); };

  // A device's tensors are copied on the calling thread only.
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].view.is_on_host()) entries_[i].copy_to({place_of(i), entries_[i].view.size_bytes()});
  }
  constexpr std::size_t chunk = 512 << 10;  // It stays in a core's cache from the copy to the scan.
  detail::in_parallel((layout.size() + chunk - 1) / chunk, [&](std::size_t i) {
    layout.for_each_piece(i * chunk, chunk, [&](const detail::packing::piece& piece) {
      const auto& entry = entries_[piece.entry];
      const std::span target{place_of(piece.entry) + piece.offset_in_entry, piece.size};
      std::span<const std::byte> copied = target;
      if (is_large && entry.view.is_on_host() && entry.view.is_dense()) {
        copied = entry.view.bytes().subspan(piece.offset_in_entry, piece.size);  // This side is in the cache.
        detail::copy_past_cache(copied, target.data());
      } else if (entry.view.is_on_host()) {
        detail::copy_range(entry.view, piece.offset_in_entry, target);
      }
      if (checked_step) detail::refuse_nan(entry, piece.offset_in_entry, copied, *checked_step);
    });
  });
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    auto& entry = entries_[i];
    entry.view.strides = row_major_strides(entry.view.shape);
    entry.view.data = place_of(i);
    entry.device_address = nullptr;
    entry.access = {};
    entry.owner.reset();
  }
}

HOOKLINE_INLINE void state_traits<snapshot>::save(const snapshot& value, state_writer& writer) {
  for (const auto& entry : value.entries()) {
    const auto inside = writer.enter(entry.name);
    auto& added = writer.add(entry.view);
    added.may_hold_nan |= entry.may_hold_nan;
    if (added.placement == placement::shared && entry.placement != placement::shared) {
      added.placement = placement::own_copy;
    }
  }
}

HOOKLINE_INLINE void state_traits<snapshot>::restore(snapshot& value, state_reader& reader) {
  auto saved = reader.take_all();
  if (reader.is_checking() || (saved.empty() && reader.is_partial())) return;
  for (auto& entry : saved) entry.may_hold_nan = true;  // Any NaN here was allowed when it was saved.
  value.capture(saved);
}

}  // namespace hookline
