#pragma once

#include <hookline/session/control.hpp>

namespace hookline {

/// Saves and stops once this launch has lasted so long, with exit code 75.
class stop_after {
 public:
  static constexpr never_t cadence{};

  explicit constexpr stop_after(seconds limit) : limit_{every{limit}.period()} {}

  void begin(session_control& session) { deadline_ = session.clock().now() + limit_; }
  void after_create_session(session_control& session, coordinator& /*coord*/) const { session.wake_at(deadline_); }
  static void between_runs(session_control& session) { session.request_stop(stop_reason::time_limit); }

 private:
  seconds limit_;
  seconds deadline_ = forever;
};

}  // namespace hookline
