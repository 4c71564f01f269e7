#pragma once

#include <hookline/session/input_order.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace hookline {

/// A step that no run reaches.
inline constexpr std::int64_t no_step = std::numeric_limits<std::int64_t>::max();

/// Due when the global step reaches or passes `offset` plus a multiple of `period`.
class every_steps {
 public:
  explicit constexpr every_steps(count period, count offset = 0)
      : period_{period.at_least(1, "a period in steps")}, offset_{offset % period_} {}

  /// The same period, for one that stands for some epochs. After a change of the batch size, or where an update takes
  /// several batches, a session moves such a cadence so that it still falls at the end of an epoch.
  [[nodiscard]] constexpr every_steps following_examples() const noexcept {
    auto following = *this;
    following.follows_examples_ = true;
    return following;
  }

  /// The cadence in global steps, for a run at this pace.
  [[nodiscard]] constexpr every_steps at_pace(const epoch_pace& pace) const noexcept {
    auto moved = *this;
    if (!follows_examples_) return moved;
    if (period_ % pace.batches == 0) moved.period_ = period_ / pace.batches * pace.steps;
    moved.offset_ = (offset_ + pace.shift) % moved.period_;
    return moved;
  }

  [[nodiscard]] constexpr std::int64_t period() const noexcept { return period_; }

  /// Whether this is one of the steps on which it is due.
  [[nodiscard]] constexpr bool includes(std::int64_t step) const noexcept { return (step - offset_) % period_ == 0; }

  /// The next step on which it is due, or no_step if that would overflow.
  [[nodiscard]] constexpr std::int64_t first_after(std::int64_t step) const noexcept {
    const auto past = (step - offset_) % period_;
    const auto ahead = past < 0 ? -past : period_ - past;
    return step > no_step - ahead ? no_step : step + ahead;
  }

 private:
  std::int64_t period_;
  std::int64_t offset_;
  bool follows_examples_ = false;
};

/// Due once this much time has passed since the hook last ran, or since the session started.
class every {
 public:
  explicit constexpr every(seconds period) : period_{period} {
    if (period.count() <= 0 || !std::is_constant_evaluated()) check();
  }

  [[nodiscard]] constexpr seconds period() const noexcept { return period_; }

 private:
  void check() const;

  seconds period_;
};

struct never_t {};

/// The cadence of a hook that is due only when it asks, with `wake_at`.
inline constexpr never_t never{};

/// Any of `every_steps{n}`, `every(duration)` and `never`.
class cadence {
 public:
  // NOLINTBEGIN(*-explicit-*)
  constexpr cadence(never_t /*never*/ = never) noexcept {}
  constexpr cadence(every_steps steps) noexcept : steps_{steps} {}
  constexpr cadence(every time) noexcept : time_{time.period()} {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] constexpr bool counts_steps() const noexcept { return steps_.period() != no_step; }
  [[nodiscard]] constexpr bool counts_time() const noexcept { return time_ < forever; }
  [[nodiscard]] constexpr bool is_never() const noexcept { return !counts_steps() && !counts_time(); }

  /// The cadence in global steps, for a run at this pace.
  [[nodiscard]] constexpr cadence at_pace(const epoch_pace& pace) const noexcept {
    auto moved = *this;
    moved.steps_ = steps_.at_pace(pace);
    return moved;
  }

  /// The next step at which it is due, or no_step.
  [[nodiscard]] constexpr std::int64_t first_after(std::int64_t step) const noexcept {
    return counts_steps() ? steps_.first_after(step) : no_step;
  }

  /// The next time at which it is due, or forever.
  [[nodiscard]] constexpr seconds first_after(seconds now) const noexcept {
    return counts_time() ? now + time_ : forever;
  }

 private:
  every_steps steps_{no_step};
  seconds time_ = forever;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/cadence.ipp>
#endif
