#pragma once

#include <hookline/hooks/stop_at_step.hpp>

#include <algorithm>
#include <string>

namespace hookline {

HOOKLINE_INLINE void stop_at_step::after_create_session(session_control& session, coordinator& /*coord*/) const {
  session.announce_last_step(last_step_);
  session.wake_at(last_step_);
}

HOOKLINE_INLINE void stop_at_step::between_runs(session_control& session) {
  session.request_stop(stop_reason::step_limit);
}

HOOKLINE_INLINE void stop_after_steps::after_create_session(session_control& session, coordinator& coord) {
  const auto step = session.global_step();
  const bool is_under_way = state > step || (state == step && session.was_cut_short());
  if (target_ < 0) target_ = is_under_way && !session.is_branch() ? state : step + std::min(steps_, no_step - step);
  state = target_;
  stop_at_step{target_}.after_create_session(session, coord);
}

HOOKLINE_INLINE void stop_after_steps::between_runs(session_control& session) { stop_at_step::between_runs(session); }

HOOKLINE_INLINE stop_after_steps::stop_after_steps(count steps)
    : state_arguments{std::to_string(steps) + " steps"}, steps_{steps.at_least(0, "stop_after_steps's count")} {}

}  // namespace hookline
