#pragma once

#include <hookline/state/detail/cursor.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/entry.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

class state_writer;

namespace detail {
template <class T>
void save_value(const T& value, state_writer& writer);
}

/// Collects a state's entries. A state_traits::save hands it the members.
class state_writer : public detail::state_cursor {
 public:
  /// Overwrites the list from its start, reusing its memory. It has the right length once the writer is gone.
  explicit state_writer(std::vector<state_entry>& entries, text_map* settings = nullptr)
      : entries_{entries}, settings_{settings} {}
  state_writer(const state_writer&) = delete;
  ~state_writer() { entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(count_), entries_.end()); }

  /// Adds any state under a name. An lvalue is borrowed, and must outlive the save. A temporary is kept.
  template <class T>
  void write(std::string_view name, T&& member) {
    const auto inside = enter(name);
    write(std::forward<T>(member));
  }

  /// Adds any state at the present path.
  template <class T>
  void write(T&& value) {
    if constexpr (std::is_lvalue_reference_v<T>) {
      detail::save_value(value, *this);
    } else {
      const auto first = count_;
      const auto kept = std::make_shared<std::remove_const_t<T>>(std::forward<T>(value));
      detail::save_value(*kept, *this);
      keep_alive(first, kept);
    }
  }

  /// Records a fact that is not restored, and that a resume reports when it has changed.
  void add_setting(const std::string& name, const std::string& value) {
    if (settings_ != nullptr) detail::set_text(*settings_, name, value);
  }

  /// Adds one entry at the present path.
  state_entry& add(const tensor_view& view, const detail::tensor_access& access = {}) {
    auto& entry = count_ < entries_.size() ? entries_[count_] : entries_.emplace_back();
    ++count_;
    entry.name = path();
    entry.view = view;
    entry.may_hold_nan = is_marked(detail::mark::may_hold_nan);
    entry.placement = is_marked(detail::mark::per_replica) ? placement::per_replica : placement::shared;
    entry.access = access;
    entry.owner.reset();
    return entry;
  }

  /// Adds text that stands for the member, which therefore cannot be written through the entry.
  void add_text(std::string text) {
    const auto kept = std::make_shared<std::string>(std::move(text));
    add({dtype::u8, {kept->size()}, kept->data()}, {.read_only = true}).owner = kept;
  }

  /// Writes a container's element at the present path, or a placeholder if it has no entries.
  template <class T>
  void write_element(const T& element, std::string_view placeholder = detail::empty_element) {
    const auto before = count_;
    write(element);
    if (count_ != before) return;
    const auto inside = enter(placeholder);
    add({dtype::u8, {0}, nullptr});
  }

 private:
  void keep_alive(std::size_t first, const std::shared_ptr<const void>& kept) {
    for (auto i = first; i < count_; ++i) {
      if (!entries_[i].owner) entries_[i].owner = kept;
    }
  }

  std::vector<state_entry>& entries_;
  text_map* settings_;
  std::size_t count_ = 0;
};

}  // namespace hookline
