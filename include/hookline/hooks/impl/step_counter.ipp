#pragma once

#include <hookline/hooks/step_counter.hpp>
#include <hookline/support/log.hpp>

#include <utility>

namespace hookline {

HOOKLINE_INLINE step_counter::step_counter(hookline::cadence when) : cadence{when} {}

HOOKLINE_INLINE void step_counter::after_create_session(session_control& session, coordinator& /*coord*/) {
  last_step_ = no_step;
  last_logged_ = session.clock().now();
  if (!cadence.is_never()) session.wake_at(session.global_step() + 1);
}

HOOKLINE_INLINE double step_counter::measure(const session_control& session) {
  const auto step = session.global_step();
  const auto now = session.clock().now();
  const auto first_step = std::exchange(last_step_, step);
  const auto start = std::exchange(last_time_, now);
  if (step <= first_step || now <= start) return 0;
  const double rate = static_cast<double>(step - first_step) / (now - start).count();
  if (now - last_logged_ >= seconds{60} && session.is_chief()) {
    detail::log_info("global_step/sec: {:.4g}", rate);
    last_logged_ = now;
  }
  return rate;
}

}  // namespace hookline
