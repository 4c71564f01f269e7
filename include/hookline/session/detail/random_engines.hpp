#pragma once

#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <vector>

namespace hookline::detail {

[[nodiscard]] inline std::vector<state_entry> engines_of(state_ref model) {
  auto entries = entries_of(model);
  std::erase_if(entries, [](const state_entry& entry) { return !entry.is_random; });
  return entries;
}

/// Passes over any engine that the model no longer has.
inline void set_engines(state_ref model, const snapshot& engines) {
  const auto live = engines_of(model);
  const auto names = index_by_name(live);
  auto entries = engines.entries();
  std::erase_if(entries, [&](const state_entry& entry) {
    const auto found = first_not_before(names, entry.name);
    return found == names.end() || found->name != entry.name;
  });
  restore_entries(entries, model, {.partial = true}, "the record of the random engines");
}

}  // namespace hookline::detail
