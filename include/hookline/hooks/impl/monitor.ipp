#pragma once

#include <hookline/hooks/monitor.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

HOOKLINE_INLINE void monitor::begin(std::optional<std::int64_t> max_steps) {
  if (std::exchange(begun_, true)) detail::fail("a monitor's begin was called twice without an end");
  on_begin(max_steps);
}

HOOKLINE_INLINE std::vector<std::string> monitor::step_begin(std::int64_t step) {
  if (step < 0) detail::fail("a monitor was given the negative step {}", step);
  step_ = step;
  return on_step_begin(step);
}

HOOKLINE_INLINE bool monitor::step_end(std::int64_t step, const monitor_outputs& outputs) {
  if (std::exchange(step_, {}) != step)
    detail::fail("a monitor's step_end({}) follows no step_begin of that step", step);
  return on_step_end(step, outputs);
}

HOOKLINE_INLINE void monitor::post_step(std::int64_t step, session_control& session) { on_post_step(step, session); }

HOOKLINE_INLINE void monitor::end(session_control& session) {
  if (!std::exchange(begun_, false)) detail::fail("a monitor's end was called without a begin");
  on_end(session);
}

HOOKLINE_INLINE every_n_monitor::every_n_monitor(count every_n_steps, count first_n_steps)
    : period_{every_n_steps.at_least(1, "every_n_steps")}, first_n_{first_n_steps} {}

HOOKLINE_INLINE std::int64_t every_n_monitor::next_step_after(std::int64_t step) const {
  if (step < first_n_) return step + 1;
  const auto by_period = std::max(last_active_ + period_, step + 1);
  return max_steps_ > step ? std::min(by_period, *max_steps_) : by_period;
}

HOOKLINE_INLINE void every_n_monitor::on_end(session_control& session) {
  if (session.global_step() != last_active_) every_n_post_step(session.global_step(), session);
}

HOOKLINE_INLINE std::vector<std::string> every_n_monitor::on_step_begin(std::int64_t step) {
  active_ = next_step_after(step - 1) == step;
  return active_ ? every_n_step_begin(step) : std::vector<std::string>{};
}

HOOKLINE_INLINE bool every_n_monitor::on_step_end(std::int64_t step, const monitor_outputs& outputs) {
  return active_ && every_n_step_end(step, outputs);
}

HOOKLINE_INLINE void every_n_monitor::on_post_step(std::int64_t step, session_control& session) {
  if (!active_) return;
  last_active_ = step;
  every_n_post_step(step, session);
}

}  // namespace hookline
