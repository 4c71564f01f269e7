#pragma once

#include <hookline/support/detail/parallel.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/state.hpp>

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

namespace detail {

template <class IfUsed = void>
[[nodiscard]] std::string element_text(const tensor_view& dense, std::size_t flat) {
  const auto* bytes = dense.bytes().data() + (flat * size_of(dense.type));
  if (dense.type == dtype::c64) {
    const tensor_view parts{dtype::f32, {2}, bytes};
    return fmt::format("({}, {})", element_at(parts, 0), element_at(parts, 1));
  }
  return visit_real(dense.type, [&]<class Number>(Number number) {
    std::memcpy(&number, bytes, sizeof number);
    return fmt::format("{}", static_cast<std::conditional_t<std::is_class_v<Number>, float, Number>>(number));
  });
}

template <class IfUsed = void>
[[nodiscard]] std::optional<std::string> difference(const state_entry& a, const state_entry& b) {
  if (a.view.type != b.view.type || a.view.shape != b.view.shape) {
    return fmt::format("'{}' is {} in the first and {} in the second", a.name, describe(a.view), describe(b.view));
  }
  const auto first = host_tensor::dense(a);
  const auto second = host_tensor::dense(b);
  const auto x = first.view().bytes();
  const auto y = second.view().bytes();
  if (x.empty() || std::memcmp(x.data(), y.data(), x.size()) == 0) return std::nullopt;
  const auto flat = (std::mismatch(x.begin(), x.end(), y.begin()).first - x.begin()) / size_of(a.view.type);
  const auto place =
      a.view.rank() == 0 ? "" : " at " + to_string(unravel(static_cast<std::int64_t>(flat), a.view.shape));
  return fmt::format("'{}' differs{}: {} in the first and {} in the second", a.name, place,
                   element_text(first.view(), flat), element_text(second.view(), flat));
}

template <class IfUsed = void>
[[nodiscard]] std::optional<std::string> first_difference(std::span<const state_entry> a,
                                                                         std::span<const state_entry> b) {
  auto others = index_by_name(b);
  for (const auto& entry : a) {
    const auto other = first_not_before(others, entry.name);
    if (other == others.end() || other->name != entry.name) return fmt::format("'{}' is only in the first", entry.name);
    if (auto found = difference(entry, *other->entry)) return found;
    other->is_taken = true;
  }
  for (const auto& other : others) {
    if (!other.is_taken) return fmt::format("'{}' is only in the second", other.name);
  }
  return std::nullopt;
}

}  // namespace detail

/// A sentence on the first entry in which two states differ by as much as a bit, if there is one.
template <class First, class Second>
[[nodiscard]] std::optional<std::string> first_difference(const First& first, const Second& second) {
  return detail::first_difference(entries_of(first), entries_of(second));
}

}  // namespace hookline
