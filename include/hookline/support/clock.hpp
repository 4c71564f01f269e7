#pragma once

#include <hookline/support/config.hpp>
#include <hookline/support/duration.hpp>

#include <functional>
#include <memory>

namespace hookline {

/// Calls a function, from any thread, once its clock reaches a time. Its destructor waits for a call in progress.
class alarm {
 public:
  virtual ~alarm() = default;

  /// Replaces the time set before. `forever` switches the alarm off.
  virtual void set(seconds when) = 0;
};

/// All that a session knows of time, so that a test can supply its own.
class clock {
 public:
  virtual ~clock() = default;

  /// Time since some fixed moment. It never goes back.
  [[nodiscard]] virtual seconds now() const = 0;
  /// Time since 1970.
  [[nodiscard]] virtual seconds wall_time() const = 0;
  virtual void sleep_for(seconds length) = 0;
  [[nodiscard]] virtual std::unique_ptr<alarm> make_alarm(std::function<void()> ring) = 0;
};

/// The machine's own clock, which a session uses by default.
[[nodiscard]] clock& real_clock();

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/clock.ipp>
#endif
