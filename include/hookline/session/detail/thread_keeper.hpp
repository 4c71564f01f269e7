#pragma once

#include <hookline/session/coordinator.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/support/stop_token.hpp>

#include <forward_list>
#include <optional>

namespace hookline::detail {

/// A session's coordinator. Each recovery stops its threads and makes a new one.
class thread_keeper {
 public:
  explicit thread_keeper(run_status& status);
  thread_keeper(const thread_keeper&) = delete;
  ~thread_keeper();

  [[nodiscard]] coordinator& current() noexcept;

  /// Makes a new coordinator, whose stop counts as a request to end the run.
  void renew();

  /// Throws what a thread has reported, if that calls for a recovery. Any other error waits for `stop`.
  void rethrow_recoverable();

  /// Stops and joins the threads, and throws their first error. This stop is no request to end the run.
  void stop(seconds grace_period);

 private:
  struct report_stop {
    run_status& status;
    void operator()() const noexcept { status.set_coordinator_stopped(true); }
  };

  run_status& status_;
  /// A thread that outlasts its grace period may still refer to an earlier one, so all are kept.
  std::forward_list<coordinator> coordinators_;
  std::optional<stop_callback<report_stop>> on_stop_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/thread_keeper.ipp>
#endif
