#pragma once

#include <hookline/state/entry.hpp>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// A saved entry in an index, with what a restore has made of it.
struct saved_entry {
  std::string_view name;
  const state_entry* entry;
  bool is_taken = false;
  bool is_refused = false;
};

/// The entries in the order of their names. They must outlive the result.
[[nodiscard]] std::vector<saved_entry> index_by_name(std::span<const state_entry> entries);

/// The place in an index at which this name is, or would be.
[[nodiscard]] auto first_not_before(auto& index, std::string_view name) {
  return std::partition_point(index.begin(), index.end(), [&](const saved_entry& saved) { return saved.name < name; });
}

/// The entry with this name, or null if there is none.
[[nodiscard]] const state_entry* find_in(const std::vector<saved_entry>& index, std::string_view name);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/entry_index.ipp>
#endif
