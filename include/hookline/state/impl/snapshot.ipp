#pragma once

#include <hookline/state/detail/entry_copy.hpp>
#include <hookline/state/snapshot.hpp>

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
  const bool copies_itself = std::any_of(entries_.begin(), entries_.end(),
                                         [&](const state_entry& entry) { return buffer_.holds(entry.view.data); });
  const auto former = copies_itself ? std::move(buffer_) : detail::byte_buffer{};
  detail::copy_entries_into(buffer_, entries_, checked_step);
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
