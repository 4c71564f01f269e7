#pragma once

#include <hookline/session/detail/setup_draws.hpp>
#include <hookline/state/difference.hpp>

#include <utility>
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

HOOKLINE_INLINE bool setup_draws::begin(state_ref model) {
  at_open_.assign(engines_of(model));
  is_setting_up_ = !at_open_.empty();
  if (is_setting_up_ && !before_setup.empty()) set_engines(model, before_setup);
  return is_setting_up_;
}

HOOKLINE_INLINE void setup_draws::end(state_ref model, bool are_draws_setup) {
  if (!std::exchange(is_setting_up_, false)) return;
  if (!before_setup.empty()) return set_engines(model, at_open_);
  if (!are_draws_setup) return;
  auto now = snapshot::of(engines_of(model));
  if (!first_difference(at_open_, now)) return;
  before_setup.get() = at_open_;
  after_setup_ = std::move(now);
}

HOOKLINE_INLINE void setup_draws::recover(state_ref model) {
  if (after_setup_.empty() || !before_setup.empty()) return;
  set_engines(model, after_setup_);
  before_setup.get() = at_open_;
}

}  // namespace hookline::detail
