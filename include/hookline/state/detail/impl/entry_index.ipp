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
  std::sort(index.begin(), index.end(), [](const saved_entry& a, const saved_entry& b) {
    const auto order = a.name.compare(b.name);
    return order != 0 ? order < 0 : a.entry < b.entry;
  });
  return index;
}

HOOKLINE_INLINE const state_entry* find_in(const std::vector<saved_entry>& index, std::string_view name) {
  const auto found = first_not_before(index, name);
  return found != index.end() && found->name == name ? found->entry : nullptr;
}

}  // namespace hookline::detail
