#pragma once

#include <hookline/session/run_status.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE void run_status::announce_last_step(std::int64_t step) noexcept {
  last_step_ = std::min(last_step_.value_or(step), step);
}

HOOKLINE_INLINE void run_status::wake() noexcept { horizon_.lower(); }

HOOKLINE_INLINE void run_status::request_stop(stop_reason why) noexcept {
  for (auto before = requested_.load(); before < why && !requested_.compare_exchange_weak(before, why);) {
  }
  wake();
}

HOOKLINE_INLINE void run_status::withdraw_stop(stop_reason why) noexcept {
  requested_.compare_exchange_strong(why, stop_reason::none);
  if (signal_ != 0) request_stop(stop_reason::signal);
}

HOOKLINE_INLINE void run_status::interrupt(int signal) noexcept {
  signal_ = signal;
  request_stop(stop_reason::signal);
}

HOOKLINE_INLINE void run_status::fail(std::string_view message, stop_reason why) {
  if (message_.empty()) message_ = message;
  request_stop(std::max(why, stop_reason::error));
}

HOOKLINE_INLINE void run_status::set_coordinator_stopped(bool is_stopped) noexcept {
  is_coordinator_stopped_ = is_stopped;
  if (is_stopped) wake();
}

HOOKLINE_INLINE stop_reason run_status::reason() const noexcept {
  // Threads often stop the coordinator as they wind down, which must not make an interrupted run look finished.
  const auto requested = requested_.load();
  // Nor must an input that the same signal ended, such as a pipe from another process of the job.
  if (requested == stop_reason::end_of_input && signal_ != 0) return stop_reason::signal;
  return requested == stop_reason::none && is_coordinator_stopped_ ? stop_reason::requested : requested;
}

HOOKLINE_INLINE bool run_status::is_stopping() const noexcept { return reason() != stop_reason::none; }

HOOKLINE_INLINE bool run_status::is_stop_final() const noexcept { return requested_.load() != stop_reason::none; }

HOOKLINE_INLINE int run_status::signal() const noexcept { return signal_.load(); }

HOOKLINE_INLINE run_result run_status::result() const {
  return {reason(), global_step(), signal_, message_, weights_step_};
}

HOOKLINE_INLINE void run_status::request_extra_save() noexcept {
  wants_extra_save_ = true;
  wake();
}

HOOKLINE_INLINE void run_status::clear_save_requests() noexcept {
  wants_save_ = false;
  wants_extra_save_ = false;
}

}  // namespace hookline
