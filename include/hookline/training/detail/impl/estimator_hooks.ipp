#pragma once

#include <hookline/training/detail/estimator_hooks.hpp>

namespace hookline::detail {

HOOKLINE_INLINE stop_at_limit::stop_at_limit(const train_limit& limit)
    : stop_after_steps{limit.steps.value_or(1).at_least(1, "steps")}, counts_further_steps_{limit.steps.has_value()} {
  if (limit.steps && limit.max_steps) fail("give an estimator steps or max_steps, and not both");
  if (!counts_further_steps_) state_arguments.clear();
  if (limit.max_steps) last_step_ = limit.max_steps->at_least(1, "max_steps");
}

HOOKLINE_INLINE void stop_at_limit::after_create_session(session_control& session, coordinator& coord) {
  if (counts_further_steps_) return stop_after_steps::after_create_session(session, coord);
  state = 0;  // An interrupted count of further steps is abandoned.
  if (last_step_ != no_step) stop_at_step{last_step_}.after_create_session(session, coord);
}

}  // namespace hookline::detail
