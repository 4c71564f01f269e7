#pragma once

#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>

namespace hookline {

/// Holds a worker back until the chief's checkpoints reach a step, and then starts it from the newest. It gives up
/// when the run is stopped, and throws after the session's `max_wait`.
///
/// A synchronous replica needs no checkpoints: it waits until the others reach the step, and takes their state. Only a
/// spare one may, since the updates must go on without it.
class global_step_waiter {
 public:
  static constexpr never_t cadence{};

  explicit constexpr global_step_waiter(count step) noexcept : step_{step} {}

  void after_create_session(session_control& session, coordinator& /*coord*/) const;

  void before_run(auto& step) const {
    session_control& session = step.session();
    if (!session.wait_for_checkpoint(step_)) throw run_stopped{};
    session.catch_up();
  }

 private:
  std::int64_t step_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/global_step_waiter.ipp>
#endif
