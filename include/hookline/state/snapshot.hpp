#pragma once

#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/refuse_nan.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/parallel.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

/// A copy of a state's entries, on the host. It is a state itself, and always takes whatever was saved.
class snapshot {
 public:
  snapshot() = default;
  snapshot(const snapshot& other) { assign(other.entries_); }
  snapshot(snapshot&&) noexcept = default;
  snapshot& operator=(const snapshot& other) {
    if (this != &other) assign(other.entries_);
    return *this;
  }
  snapshot& operator=(snapshot&&) noexcept = default;

  template <class State>
  [[nodiscard]] static snapshot of(const State& source) {
    snapshot copy;
    copy.assign(source);
    return copy;
  }

  /// Replaces the contents, reusing the memory.
  template <class State>
  void assign(const State& source) {
    auto entries = entries_of(source);
    capture(entries);
  }

  /// Copies these entries, and leaves the former list in their place for reuse. Given a step, it refuses a NaN as a
  /// save of that step does. After an error the snapshot is empty.
  void capture(std::vector<state_entry>& entries, std::optional<std::int64_t> checked_step = {}) {
    entries_.swap(entries);
    try {
      copy_in(checked_step);
    } catch (...) {
      entries_.clear();
      throw;
    }
  }

  /// All or nothing. Containers take the size that they had.
  void restore_into(state_argument target) const {
    detail::restore_entries(entries_, target, {.resize = true}, "the snapshot");
  }

  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  /// Each is dense and on the host.
  [[nodiscard]] const std::vector<state_entry>& entries() const noexcept { return entries_; }

 private:
  void copy_in(std::optional<std::int64_t> checked_step) {
    const detail::packing layout{entries_};
    const bool copies_itself = std::any_of(entries_.begin(), entries_.end(),
                                           [&](const state_entry& entry) { return buffer_.holds(entry.view.data); });
    const auto former = copies_itself ? std::move(buffer_) : detail::byte_buffer{};
    buffer_.reserve(layout.size());
    const bool is_large = layout.size() > (8U << 20U);
    const auto place_of = [&](std::size_t i) { return buffer_.data() + layout.offset_of(i); };

    // A device is spoken to from this thread only.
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
      entry.access = {};
      entry.owner.reset();
    }
  }

  std::vector<state_entry> entries_;
  detail::byte_buffer buffer_;
};

template <>
struct state_traits<snapshot> {
  /// Whose the entries were is not saved with them: the marks round the snapshot say whose they are now.
  static void save(const snapshot& value, state_writer& writer) {
    for (const auto& entry : value.entries()) {
      const auto inside = writer.enter(entry.name);
      writer.add(entry.view).may_hold_nan |= entry.may_hold_nan;
    }
  }

  static void restore(snapshot& value, state_reader& reader) {
    auto saved = reader.take_all();
    if (reader.is_checking() || (saved.empty() && reader.is_partial())) return;
    for (auto& entry : saved) entry.may_hold_nan = true;  // Any NaN here was allowed when it was saved.
    value.capture(saved);
  }
};

}  // namespace hookline
