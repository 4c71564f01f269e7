#pragma once

#include <hookline/session/detail/random_engines.hpp>
#include <hookline/session/detail/setup_draws.hpp>
#include <hookline/state/difference.hpp>

#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE void setup_draws::begin(state_ref model) {
  at_open_.assign(engines_of(model));
  is_setting_up_ = !at_open_.empty();
  if (is_setting_up_ && !before_setup.empty()) set_engines(model, before_setup);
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
