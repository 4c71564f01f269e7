#pragma once

#include <hookline/state/detail/cursor.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/sort.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

class state_reader;

namespace detail {

template <class T>
void restore_value(T& value, state_reader& reader);

struct restore_rules {
  bool resize = false;            ///< Every container takes the saved size.
  bool partial = false;           ///< What was not saved stays as it is.
  bool keep_per_replica = false;  ///< Members marked per_replica stay as they are.
};

/// What the checking pass found, as sentences and names.
struct restore_findings {
  std::vector<std::string> problems;
  std::vector<std::string> missing;
  std::vector<std::string> absent_parts;
};

struct saved_entry {
  std::string_view name;
  const state_entry* entry;
  bool is_taken = false;
  bool is_refused = false;
};

/// The entries' names in order. The entries must outlive the result.
[[nodiscard]] inline std::vector<saved_entry> index_by_name(std::span<const state_entry> entries) {
  std::vector<saved_entry> index;
  index.reserve(entries.size());
  for (const auto& entry : entries) index.push_back({entry.name, &entry});
  sort_by(index, [](const saved_entry& saved) { return saved.name; });
  return index;
}

[[nodiscard]] inline auto first_not_before(auto& index, std::string_view name) {
  return std::partition_point(index.begin(), index.end(), [&](const saved_entry& saved) { return saved.name < name; });
}

}  // namespace detail

/// Gives saved entries back to a state. A state_traits::restore is called twice: in the checking pass it must change
/// nothing, and the committing pass follows only if all is well. Names are relative to the present path.
class state_reader : public detail::state_cursor {
 public:
  /// The entries are dense, on the host, and outlive the reader.
  state_reader(std::span<const state_entry> saved, detail::restore_rules rules)
      : index_{detail::index_by_name(saved)}, as_saved_(saved.size()), first_{saved.data()}, rules_{rules} {
    for (auto& named : index_) as_saved_[place_of(named)] = &named;
  }
  state_reader(const state_reader&) = delete;

  [[nodiscard]] bool is_checking() const noexcept { return !is_committing_; }
  [[nodiscard]] bool is_committing() const noexcept { return is_committing_; }
  /// Whether containers that are not empty take the saved size too.
  [[nodiscard]] bool resizes() const noexcept { return rules_.resize || is_marked(detail::mark::resizable); }
  /// Whether this is a warm start, in which what was not saved stays as it is.
  [[nodiscard]] bool is_partial() const noexcept { return rules_.partial; }

  /// Checks or restores any state, as the pass demands.
  template <class T>
  void read(std::string_view name, T&& member) {
    const auto inside = enter(name);
    read(member);
  }
  template <class T>
  void read(T&& value) {
    detail::restore_value(value, *this);
  }

  /// Fills a local variable in either pass, for a value that has to be looked at or passed to a setter. If the entry is
  /// missing or does not fit, the restore fails as usual, and `value` comes back as it was given.
  template <class T>
  [[nodiscard]] T read_now(std::string_view name, T value = {}) {
    const bool was_committing = std::exchange(is_committing_, true);
    read(name, value);
    is_committing_ = was_committing;
    return value;
  }

  /// The entry with this name, if there is one. Looking does not count as using it.
  [[nodiscard]] const tensor_view* find(std::string_view name) {
    const auto inside = enter(name);
    const auto* saved = here();
    return saved != nullptr ? &saved->entry->view : nullptr;
  }

  /// Whether anything was saved at or below this name.
  [[nodiscard]] bool contains(std::string_view name) {
    const auto inside = enter(name);
    return here() != nullptr || !below().empty();
  }

  /// Whether an optional at the present path held a value.
  [[nodiscard]] bool has_value() {
    return here() != nullptr || below().size() > (find(detail::empty_element) != nullptr ? 1U : 0U);
  }

  /// The names of all entries below the present path, sorted.
  [[nodiscard]] std::vector<std::string> names() { return owned(list(false)); }
  /// The first steps of those names, each once.
  [[nodiscard]] std::vector<std::string> children() { return owned(list(true)); }

  /// names() or children(), borrowed from the saved entries.
  [[nodiscard]] std::vector<std::string_view> list(bool first_steps) {
    std::vector<std::string_view> listed;
    const auto stem_size = stem().size();
    for (const auto* saved : below()) {
      const auto name = saved->name.substr(stem_size);
      const auto step = first_steps ? name.substr(0, name.find('.')) : name;
      if (!detail::is_placeholder(step, saved->entry->view)) listed.push_back(step);
    }
    // Steps may be out of order where names are not: "a-b" sorts between "a" and "a.x".
    if (!std::is_sorted(listed.begin(), listed.end()))
      detail::sort_by(listed, [](std::string_view step) { return step; });
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
    return listed;
  }

  /// Uses up the entry at the present path. If there is none, notes that `expected` is missing.
  [[nodiscard]] const tensor_view* take(const tensor_view& expected) {
    auto* saved = here();
    if (saved == nullptr) {
      findings_.missing.push_back(path());
      if (!is_partial()) refuse(fmt::format("expected {}, found nothing", describe(expected)));
      return nullptr;
    }
    saved->is_taken = true;
    next_ = place_of(*saved) + 1;
    return &saved->entry->view;
  }

  /// Uses up all entries below the present path, and returns them in the order saved.
  [[nodiscard]] std::vector<state_entry> take_all() {
    auto found = below();
    detail::sort_by(found, [](const detail::saved_entry* saved) { return saved->entry; });
    std::vector<state_entry> taken;
    const auto stem_size = stem().size();
    for (auto* saved : found) {
      saved->is_taken = true;
      const auto name = saved->name.substr(stem_size);
      if (name != detail::empty_element && name != detail::empty_value)
        (taken.emplace_back() = *saved->entry).name = name;
    }
    return taken;
  }

  /// Passes over whatever was saved at and below the present path.
  void skip() {
    if (auto* saved = here()) saved->is_taken = true;
    for (auto* saved : below()) saved->is_taken = true;
  }

  /// Fails the restore, giving this reason for the member at the present path.
  void refuse(std::string_view reason) {
    if (auto* saved = here()) saved->is_refused = true;
    findings_.problems.push_back(fmt::format("{}: {}", path().empty() ? "the state" : path(), reason));
  }
  void refuse(const tensor_view& expected, const tensor_view& found) {
    refuse(fmt::format("expected {}, found {}", describe(expected), describe(found)));
  }

  // For the code that runs the two passes.
  void begin_commit() noexcept {
    is_committing_ = true;
    next_ = 0;
  }
  [[nodiscard]] const detail::restore_rules& rules() const noexcept { return rules_; }
  [[nodiscard]] detail::restore_findings& findings() noexcept { return findings_; }
  [[nodiscard]] std::span<const detail::saved_entry> index() const noexcept { return index_; }

 private:
  [[nodiscard]] static std::vector<std::string> owned(const std::vector<std::string_view>& names) {
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::size_t place_of(const detail::saved_entry& saved) const noexcept {
    return static_cast<std::size_t>(saved.entry - first_);
  }

  /// A state usually asks for its entries in the order in which it saved them, so the next is tried before a search.
  [[nodiscard]] detail::saved_entry* here() {
    if (next_ < as_saved_.size() && as_saved_[next_]->name == path()) return as_saved_[next_];
    const auto found = detail::first_not_before(index_, path());
    return found != index_.end() && found->name == path() ? &*found : nullptr;
  }

  /// At the top, the library's own entries do not count: they are no part of a user's map.
  [[nodiscard]] std::vector<detail::saved_entry*> below() {
    std::vector<detail::saved_entry*> found;
    const auto start = stem();
    for (auto at = detail::first_not_before(index_, start); at != index_.end() && at->name.starts_with(start); ++at) {
      if (!start.empty() || !at->name.starts_with(detail::reserved_prefix)) found.push_back(&*at);
    }
    return found;
  }

  std::vector<detail::saved_entry> index_;
  std::vector<detail::saved_entry*> as_saved_;
  const state_entry* first_;
  std::size_t next_ = 0;
  detail::restore_rules rules_;
  detail::restore_findings findings_;
  bool is_committing_ = false;
};

}  // namespace hookline
