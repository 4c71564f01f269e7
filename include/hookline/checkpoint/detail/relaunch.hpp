#pragma once

#include <hookline/checkpoint/detail/start_lines.hpp>
#include <hookline/checkpoint/launch_start.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/tensor/detail/element_text.hpp>

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// Compares this launch's start with that of the launch that wrote a checkpoint, and works out what to restore.
class relaunch {
 public:
  /// `saved` are the checkpoint's entries, and `earlier` is the start among them. All of these must outlive it.
  relaunch(std::span<const state_entry> saved, std::string_view earlier, const launch_start& own, state_ref target)
      : entries_{saved.begin(), saved.end()}, before_{parse_lines(earlier)}, now_{parse_lines(own.text())} {
    const auto by_kind_and_name = [](const start_line& a, const start_line& b) { return is_before(a, b); };
    std::sort(before_.begin(), before_.end(), by_kind_and_name);
    std::sort(now_.begin(), now_.end(), by_kind_and_name);
    const auto live = entries_of(target);
    for (const auto& line : now_) compare(find(before_, line), &line, live);
    for (const auto& line : before_) {
      if (find(now_, line) == nullptr) compare(&line, nullptr, live);
    }
    std::sort(differences_.renamed.begin(), differences_.renamed.end());
  }

  /// The saved entries, with this launch's edits in place of what they replace.
  [[nodiscard]] const std::vector<state_entry>& entries() const noexcept { return entries_; }
  [[nodiscard]] const start_differences& differences() const noexcept { return differences_; }

  /// A sentence on each edit that takes effect.
  [[nodiscard]] const std::vector<std::string>& edits() const noexcept { return edits_; }

 private:
  [[nodiscard]] static bool is_before(const start_line& a, const start_line& b) {
    return a.is != b.is ? a.is < b.is : a.name < b.name;
  }

  [[nodiscard]] static const start_line* find(const std::vector<start_line>& lines, const start_line& like) {
    const auto found = std::lower_bound(lines.begin(), lines.end(), like, is_before);
    return found != lines.end() && !is_before(like, *found) ? &*found : nullptr;
  }

  /// Either line may be missing.
  void compare(const start_line* before, const start_line* now, std::span<const state_entry> live) {
    const bool is_in_both = before != nullptr && now != nullptr;
    if (is_in_both && before->value == now->value) return;
    const auto& [is, name, value] = now != nullptr ? *now : *before;
    if (is == start_line::entry) {
      (is_in_both ? differences_.reshaped : differences_.renamed).push_back(name);
    } else if (is == start_line::hyperparameter && is_in_both) {
      follow_edit(*before, *now);
    } else if (is == start_line::arguments && is_in_both) {
      const bool had_state = drop(name);
      edits_.push_back(fmt::format("'{}' was given {}, and is now given {}{}", name, before->value, value,
                                   had_state ? ", so what it remembered no longer holds" : ""));
    } else if (is == start_line::filled) {
      follow_filled(name, live);
    }
  }

  void follow_edit(const start_line& before, const start_line& now) {
    const auto saved = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const state_entry& entry) { return entry.name == now.name; });
    if (saved == entries_.end()) return;
    auto& view = saved->view;
    const auto holding = [&](const std::string& bytes) {
      const auto length = bytes.size() / size_of(view.type);
      return length == view.size() ? tensor_view{view.type, view.shape, bytes.data()}
                                   : tensor_view{view.type, {length}, bytes.data()};
    };
    edits_.push_back(
        view.rank() > 0
            ? fmt::format("'{}' now starts at another value than before, which takes effect", now.name)
            : fmt::format("'{}' started at {} and was saved as {}; it now starts at {}, which takes effect", now.name,
                          text_of(holding(before.value)), text_of(view), text_of(holding(now.value))));
    view = holding(now.value);
  }

  /// A member that came with its hook stays as it is, and one that went with its hook is passed over.
  void follow_filled(const std::string& path, std::span<const state_entry> live) {
    const auto is_part = [&](const state_entry& entry) { return is_within(entry.name, path); };
    if (std::none_of(live.begin(), live.end(), is_part)) return void(drop(path));
    if (std::any_of(entries_.begin(), entries_.end(), is_part)) return;
    std::vector<state_entry> own;
    std::copy_if(live.begin(), live.end(), std::back_inserter(own), is_part);
    const auto& copy = copies_.emplace_back(snapshot::of(own)).entries();
    entries_.insert(entries_.end(), copy.begin(), copy.end());
  }

  /// Returns whether anything was saved at or below the path.
  bool drop(const std::string& path) {
    return std::erase_if(entries_, [&](const state_entry& entry) { return is_within(entry.name, path); }) > 0;
  }

  [[nodiscard]] static std::string text_of(const tensor_view& dense) {
    return dense.size() == 1 ? element_text(dense, 0) : describe(dense);
  }

  std::vector<state_entry> entries_;
  std::vector<start_line> before_;
  std::vector<start_line> now_;
  std::vector<snapshot> copies_;
  start_differences differences_;
  std::vector<std::string> edits_;
};

}  // namespace hookline::detail
