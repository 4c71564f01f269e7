#pragma once

#include <hookline/session/session.hpp>

#include <cstdint>

namespace hookline {

/// Writes `global_step/sec` on a cadence, and logs it at most once a minute. The first step of a launch only starts the
/// count, so that warming up stays out of the rate.
class step_counter {
 public:
  hookline::cadence cadence;

  explicit step_counter(hookline::cadence when = every_steps{100});

  void after_create_session(session_control& session, coordinator& /*coord*/);

  void between_runs(auto& session) {
    if (const double rate = measure(session); rate > 0) session.summary().scalar("global_step/sec", rate);
  }

 private:
  /// The steps a second since the call before, or 0 if no step or no time has passed.
  [[nodiscard]] double measure(const session_control& session);

  std::int64_t last_step_ = no_step;
  seconds last_time_{};
  seconds last_logged_{};
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/step_counter.ipp>
#endif
