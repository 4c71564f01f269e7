#pragma once

#include <hookline/session/detail/hook_timer.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

HOOKLINE_INLINE void hook_timer::restart(const cadence& period, std::int64_t step, seconds now) noexcept {
  *this = hook_timer{sees_steps_};
  follow(period, step, now);
}

HOOKLINE_INLINE bool hook_timer::is_due(std::int64_t step, seconds now) const noexcept {
  return sees_steps_ ? armed_for_ <= step : is_reached(step, now);
}

HOOKLINE_INLINE void hook_timer::mark(const cadence& period, std::int64_t step, seconds now) noexcept {
  armed_for_ = no_step;
  if (wake_step_ <= step) wake_step_ = no_step;
  if (wake_time_ <= now) wake_time_ = forever;
  follow(period, step, now);
}

HOOKLINE_INLINE void hook_timer::arm_if_due(std::int64_t coming_step, seconds now) noexcept {
  if (sees_steps_ && is_reached(coming_step, now)) armed_for_ = coming_step;
}

HOOKLINE_INLINE std::int64_t hook_timer::horizon() const noexcept {
  return is_armed() ? armed_for_ : next_step() - (sees_steps_ ? 1 : 0);
}

HOOKLINE_INLINE seconds hook_timer::deadline() const noexcept {
  return is_armed() ? forever : std::min(cadence_time_, wake_time_);
}

HOOKLINE_INLINE void hook_timer::follow(const cadence& period, std::int64_t step, seconds now) noexcept {
  cadence_step_ = period.first_after(step);
  cadence_time_ = period.first_after(now);
}

HOOKLINE_INLINE std::int64_t hook_timer::next_step() const noexcept {
  return std::min({cadence_step_, wake_step_, last_step_});
}

HOOKLINE_INLINE bool hook_timer::is_reached(std::int64_t step, seconds now) const noexcept {
  return step >= next_step() || now >= std::min(cadence_time_, wake_time_);
}

HOOKLINE_INLINE void hook_timer::recount_steps(const cadence& period, std::int64_t step) noexcept {
  armed_for_ = no_step;
  cadence_step_ = period.first_after(step);
}

}  // namespace hookline::detail
