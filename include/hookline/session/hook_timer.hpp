#pragma once

#include <hookline/session/cadence.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

/// When one hook is next due, by its cadence and by the wake-ups that it asked for.
///
/// A hook that sees steps must be known to be due before its step starts, so it is armed one boundary ahead. Any other
/// is due at the first boundary that finds its step or its time reached.
class hook_timer {
 public:
  explicit hook_timer(bool sees_steps) noexcept : sees_steps_{sees_steps} {}

  void restart(const cadence& period, std::int64_t step, seconds now) noexcept {
    *this = hook_timer{sees_steps_};
    follow(period, step, now);
  }

  void wake_at(std::int64_t step) noexcept { wake_step_ = step; }
  void wake_at(seconds time) noexcept { wake_time_ = time; }

  /// Whether the hook is due in the coming step, or in the one in progress.
  [[nodiscard]] bool is_armed() const noexcept { return armed_for_ != no_step; }

  [[nodiscard]] bool is_due(std::int64_t step, seconds now) const noexcept {
    return sees_steps_ ? armed_for_ <= step : is_reached(step, now);
  }

  /// Moves on from a boundary at which the hook was due.
  void mark(const cadence& period, std::int64_t step, seconds now) noexcept {
    armed_for_ = no_step;
    if (wake_step_ <= step) wake_step_ = no_step;
    if (wake_time_ <= now) wake_time_ = forever;
    follow(period, step, now);
  }

  void arm_if_due(std::int64_t coming_step, seconds now) noexcept {
    if (sees_steps_ && is_reached(coming_step, now)) armed_for_ = coming_step;
  }

  /// The step after which the loop must come back for this hook.
  [[nodiscard]] std::int64_t horizon() const noexcept {
    return is_armed() ? armed_for_ : std::min(cadence_step_, wake_step_) - (sees_steps_ ? 1 : 0);
  }

  /// The time at which the loop must come back for this hook.
  [[nodiscard]] seconds deadline() const noexcept { return is_armed() ? forever : std::min(cadence_time_, wake_time_); }

 private:
  void follow(const cadence& period, std::int64_t step, seconds now) noexcept {
    cadence_step_ = period.first_after(step);
    cadence_time_ = period.first_after(now);
  }

  [[nodiscard]] bool is_reached(std::int64_t step, seconds now) const noexcept {
    return step >= std::min(cadence_step_, wake_step_) || now >= std::min(cadence_time_, wake_time_);
  }

  bool sees_steps_;
  std::int64_t armed_for_ = no_step;
  std::int64_t cadence_step_ = no_step;
  std::int64_t wake_step_ = no_step;
  seconds cadence_time_ = forever;
  seconds wake_time_ = forever;
};

}  // namespace hookline::detail
