#pragma once

#include <hookline/session/cadence.hpp>

#include <cstdint>

namespace hookline::detail {

/// When one hook is next due, by its cadence and by the wake-ups that it asked for.
///
/// A hook that sees steps must be known to be due before its step starts, so it is armed one boundary ahead. Any other
/// is due at the first boundary that finds its step or its time reached.
class hook_timer {
 public:
  explicit hook_timer(bool sees_steps) noexcept : sees_steps_{sees_steps} {}

  void restart(const cadence& period, std::int64_t step, seconds now) noexcept;

  void wake_at(std::int64_t step) noexcept { wake_step_ = step; }
  void wake_at(seconds time) noexcept { wake_time_ = time; }

  /// Makes the hook due on the run's last step too, or with no_step no longer.
  void end_at(std::int64_t step) noexcept { last_step_ = step; }

  /// Whether the hook is due in the coming step, or in the one in progress.
  [[nodiscard]] bool is_armed() const noexcept { return armed_for_ != no_step; }

  [[nodiscard]] bool is_due(std::int64_t step, seconds now) const noexcept;

  /// Moves on from a boundary at which the hook was due.
  void mark(const cadence& period, std::int64_t step, seconds now) noexcept;

  /// Finds the next step anew, for a cadence that has moved.
  void recount_steps(const cadence& period, std::int64_t step) noexcept;

  void arm_if_due(std::int64_t coming_step, seconds now) noexcept;

  /// The step after which the loop must come back for this hook.
  [[nodiscard]] std::int64_t horizon() const noexcept;

  /// The time at which the loop must come back for this hook.
  [[nodiscard]] seconds deadline() const noexcept;

 private:
  void follow(const cadence& period, std::int64_t step, seconds now) noexcept;

  [[nodiscard]] std::int64_t next_step() const noexcept;

  [[nodiscard]] bool is_reached(std::int64_t step, seconds now) const noexcept;

  bool sees_steps_;
  std::int64_t armed_for_ = no_step;
  std::int64_t cadence_step_ = no_step;
  std::int64_t wake_step_ = no_step;
  std::int64_t last_step_ = no_step;
  seconds cadence_time_ = forever;
  seconds wake_time_ = forever;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/hook_timer.ipp>
#endif
