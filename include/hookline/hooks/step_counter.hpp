#pragma once

#include <hookline/session/control.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>

namespace hookline {

/// Writes `global_step/sec` on a cadence, and logs it at most once a minute. The first step of a launch only starts the
/// count, so that warming up stays out of the rate.
class step_counter {
 public:
  hookline::cadence cadence;

  explicit step_counter(hookline::cadence when = every_steps{100}) : cadence{when} {}

  void after_create_session(session_control& session, coordinator& /*coord*/) {
    last_step_ = no_step;
    last_logged_ = session.clock().now();
    if (!cadence.is_never()) session.wake_at(session.global_step() + 1);
  }

  void between_runs(auto& session) {
    const auto now = session.clock().now();
    if (session.global_step() > last_step_ && now > last_time_) {
      const double rate = static_cast<double>(session.global_step() - last_step_) / (now - last_time_).count();
      session.summary().scalar("global_step/sec", rate);
      if (now - last_logged_ >= seconds{60}) {
        detail::log_info("global_step/sec: {:.4g}", rate);
        last_logged_ = now;
      }
    }
    last_step_ = session.global_step();
    last_time_ = now;
  }

 private:
  std::int64_t last_step_ = no_step;
  seconds last_time_{};
  seconds last_logged_{};
};

}  // namespace hookline
