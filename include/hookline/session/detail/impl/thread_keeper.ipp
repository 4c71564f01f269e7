#pragma once

#include <hookline/session/detail/thread_keeper.hpp>
#include <hookline/session/errors.hpp>

#include <exception>

namespace hookline::detail {

HOOKLINE_INLINE thread_keeper::thread_keeper(run_status& status) : status_{status} { renew(); }

HOOKLINE_INLINE thread_keeper::~thread_keeper() = default;

HOOKLINE_INLINE coordinator& thread_keeper::current() noexcept { return coordinators_.front(); }

HOOKLINE_INLINE void thread_keeper::renew() {
  coordinators_.emplace_front(coordinator::closes_later{});
  static_cast<void>(on_stop_.emplace(current().stop_token(), report_stop{status_}));
}

HOOKLINE_INLINE void thread_keeper::rethrow_recoverable() {
  if (!current().should_stop()) return;
  const auto reported = current().requested_exception();
  if (reported && holds<recoverable_error>(reported)) std::rethrow_exception(reported);
}

HOOKLINE_INLINE void thread_keeper::stop(seconds grace_period) {
  if (!on_stop_) return;
  on_stop_.reset();
  status_.set_coordinator_stopped(false);
  current().shut_down();
  current().join(grace_period, true);
}

}  // namespace hookline::detail
