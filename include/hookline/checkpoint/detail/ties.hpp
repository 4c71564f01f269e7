#pragma once

// A tied weight is one tensor that a state has under several names. Python's tools store it under just one of them.

#include <hookline/state/detail/entry_index.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The places of the entries that are one tensor, in order.
using tie = std::vector<std::size_t>;

/// Finds the entries that are the very same elements, on the host or on a device.
[[nodiscard]] inline std::vector<tie> find_ties(std::span<const state_entry> entries) {
  std::vector<std::pair<std::uintptr_t, std::size_t>> by_address;
  for (std::size_t place = 0; place < entries.size(); ++place) {
    const auto& entry = entries[place];
    const void* address = entry.view.data != nullptr ? entry.view.data : entry.device_address;
    if (address != nullptr && entry.view.size() != 0)
      by_address.emplace_back(reinterpret_cast<std::uintptr_t>(address), place);
  }
  std::sort(by_address.begin(), by_address.end());
  std::vector<tie> ties;
  for (auto first = by_address.begin(), last = first; first != by_address.end(); first = last) {
    while (last != by_address.end() && last->first == first->first) ++last;
    if (last - first == 1) continue;
    const auto earlier = static_cast<std::ptrdiff_t>(ties.size());
    for (const auto& [address, place] : std::span{first, last}) {
      const auto is_same = [&, &view = entries[place].view](const tie& group) {
        const auto& other = entries[group.front()].view;
        return view.type == other.type && view.shape == other.shape && view.strides == other.strides;
      };
      const auto group = std::find_if(ties.begin() + earlier, ties.end(), is_same);
      (group != ties.end() ? *group : ties.emplace_back()).push_back(place);
    }
  }
  std::erase_if(ties, [](const tie& group) { return group.size() == 1; });
  return ties;
}

[[nodiscard]] inline bool have_same_values(const tensor_view& a, const tensor_view& b) {
  if (a.type != b.type || a.shape != b.shape) return false;
  return a.data == b.data || a.size() == 0 || std::memcmp(a.data, b.data, a.size_bytes()) == 0;
}

/// Makes the saved entries give each name of a tied weight the values of the first that they have. Returns a sentence
/// for each name that was saved with other values.
[[nodiscard]] inline std::vector<std::string> complete_ties(std::vector<state_entry>& saved,
                                                            std::span<const state_entry> live) {
  const auto ties = find_ties(live);
  if (ties.empty()) return {};
  const auto index = index_by_name(saved);
  const auto find = [&](std::size_t place) -> state_entry* {
    const auto* found = find_in(index, live[place].name);
    return found != nullptr ? &saved[static_cast<std::size_t>(found - saved.data())] : nullptr;
  };
  std::vector<state_entry> added;
  std::vector<std::string> conflicts;
  for (const auto& group : ties) {
    const auto first = std::find_if(group.begin(), group.end(), find);
    if (first == group.end()) continue;
    const auto& stored = *find(*first);
    for (const auto place : group) {
      if (auto* other = find(place); other == nullptr) {
        added.emplace_back(stored).name = live[place].name;
      } else if (!have_same_values(other->view, stored.view)) {
        conflicts.push_back(
            fmt::format("{}: it is tied to '{}', and was saved with other values", other->name, stored.name));
        other->view = stored.view;
      }
    }
  }
  saved.insert(saved.end(), added.begin(), added.end());
  return conflicts;
}

}  // namespace hookline::detail
