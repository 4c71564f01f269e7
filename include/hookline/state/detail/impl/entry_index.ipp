#pragma once

#include <hookline/state/detail/entry_index.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE std::vector<saved_entry> index_by_name(std::span<const state_entry> entries) {
  std::vector<saved_entry> index;
  index.reserve(entries.size());
  for (const auto& entry : entries) index.push_back({entry.name, &entry});
  // A state lists its names in long rising runs, such as "10" to "99". Merging those takes about linear time, where
  // std::sort meets its worst case.
  const auto by_name = [](const saved_entry& a, const saved_entry& b) { return a.name < b.name; };
  std::vector<saved_entry> merged(index.size());
  while (!std::is_sorted(index.begin(), index.end(), by_name)) {
    auto out = merged.begin();
    for (auto first = index.begin(); first != index.end();) {
      const auto middle = std::is_sorted_until(first, index.end(), by_name);
      const auto last = std::is_sorted_until(middle, index.end(), by_name);
      out = std::merge(first, middle, middle, last, out, by_name);
      first = last;
    }
    index.swap(merged);
  }
  return index;
}

HOOKLINE_INLINE const state_entry* find_in(const std::vector<saved_entry>& index, std::string_view name) {
  const auto found = first_not_before(index, name);
  return found != index.end() && found->name == name ? found->entry : nullptr;
}

}  // namespace hookline::detail
