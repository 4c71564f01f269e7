#pragma once

#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline {

/// Ends the run once the global step reaches the last one. A rerun of a run that is there already takes no step.
class stop_at_step {
 public:
  static constexpr never_t cadence{};

  explicit constexpr stop_at_step(count last_step) : last_step_{last_step.at_least(0, "stop_at_step's last step")} {}

  void after_create_session(session_control& session, coordinator& /*coord*/) const;

  static void between_runs(session_control& session);

 private:
  std::int64_t last_step_;
};

/// Ends the run after so many further steps. The target is in the checkpoint, so a kill does not restart the count:
/// only a launch that finds it reached, or is given another count, counts anew.
class stop_after_steps {
 public:
  static constexpr never_t cadence{};
  static constexpr std::string_view state_name = "stop_after_steps";

  std::int64_t state = 0;  ///< The target.
  std::string state_arguments;

  explicit stop_after_steps(count steps);

  void after_create_session(session_control& session, coordinator& coord);

  static void between_runs(session_control& session);

 private:
  std::int64_t steps_;
  std::int64_t target_ = -1;  ///< This launch's, which a recovery from an older checkpoint must not undo.
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/stop_at_step.ipp>
#endif
