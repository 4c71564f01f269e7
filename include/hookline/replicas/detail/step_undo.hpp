#pragma once

#include <hookline/replicas/detail/state_message.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/byte_buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// Takes back what a step changed before its update, if another replica's stop then abandons it. That is small things,
/// such as random engines, counters and running statistics, so only small entries on the host are copied.
class step_undo {
 public:
  static constexpr std::size_t largest_entry = 16 << 10;

  /// The name of an engine or of an entry of the replica's own, which a step is expected to change before its update.
  [[nodiscard]] static std::optional<std::string> first_own_entry(state_ref model) {
    std::vector<state_entry> entries;
    list(model, entries);
    const auto found = std::find_if(entries.begin(), entries.end(), is_own);
    return found != entries.end() ? std::optional{found->name} : std::nullopt;
  }

  void remember(state_ref model) {
    list(model, before_);
    std::size_t size = 0;
    for (const auto& entry : before_) size += is_copied(entry) ? room_for(entry) : 0;
    bytes_.reserve(size);
    auto* next = bytes_.data();
    for (auto& entry : before_) {
      if (!is_copied(entry)) continue;
      entry.copy_to({next, entry.view.size_bytes()});
      entry.view = {entry.view.type, entry.view.shape, next};
      next += room_for(entry);
    }
  }

  /// Returns the name of such an entry that it had no copy of, if there is one.
  [[nodiscard]] std::optional<std::string> undo(state_ref model) {
    std::vector<state_entry> present;
    list(model, present);
    std::map<std::string_view, const state_entry*> by_name;
    for (const auto& entry : present) by_name.emplace(entry.name, &entry);

    std::optional<std::string> missed;
    std::vector<state_entry> wanted;
    for (const auto& entry : before_) {
      if (is_copied(entry)) {
        wanted.push_back(entry);
      } else if (const auto found = by_name.find(entry.name); found != by_name.end()) {
        wanted.push_back(*found->second);
        if (!missed && is_own(entry)) missed = entry.name;
      }
    }
    snapshot copy;
    copy.capture(wanted);
    copy.restore_into(raw_state{std::ref(model)});
    return missed;
  }

 private:
  /// An engine's memory is far quicker to copy than its text.
  using raw_state = marked<std::reference_wrapper<state_ref>, mark::raw_engines>;

  static void list(state_ref model, std::vector<state_entry>& entries) {
    list_entries(raw_state{std::ref(model)}, entries);
  }

  [[nodiscard]] static bool is_own(const state_entry& entry) noexcept {
    return entry.placement != placement::shared || entry.is_random;
  }

  [[nodiscard]] static bool is_copied(const state_entry& entry) noexcept {
    return entry.view.size() == 0 || (entry.view.is_on_host() && entry.view.size_bytes() <= largest_entry);
  }

  [[nodiscard]] static std::size_t room_for(const state_entry& entry) noexcept {
    return padded(entry.view.size_bytes());
  }

  std::vector<state_entry> before_;
  byte_buffer bytes_;
};

}  // namespace hookline::detail
