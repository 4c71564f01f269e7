#pragma once

#include <hookline/hooks/watchdog.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <functional>
#include <utility>

namespace hookline {

HOOKLINE_INLINE watchdog::watchdog(seconds limit, std::function<void(std::int64_t step)> on_hang)
    : limit_{every{limit}.period()}, on_hang_{std::move(on_hang)} {}

HOOKLINE_INLINE void watchdog::begin(session_control& session) {
  session.on_close([this] { alarm_.reset(); });
}

HOOKLINE_INLINE void watchdog::after_create_session(session_control& session, coordinator& /*coord*/) {
  alarm_.reset();
  note_progress(session);
  alarm_ = session.clock().make_alarm([this, &session] { look(session); });
  next_look_ = alarm_.get();
  next_look_->set(since_ + (limit_ / looks_per_limit));
}

HOOKLINE_INLINE void watchdog::note_progress(const session_control& session) {
  step_ = session.global_step();
  since_ = session.clock().now();
  reported_ = false;
}

HOOKLINE_INLINE void watchdog::look(const session_control& session) {
  const auto now = session.clock().now();
  if (session.global_step() != step_) {
    note_progress(session);
  } else if (now - since_ >= limit_ && !std::exchange(reported_, true)) {
    detail::log_warning("step {} has not finished after {:.3g} s", step_ + 1, (now - since_).count());
    if (on_hang_) on_hang_(step_ + 1);
  }
  next_look_->set(now + (limit_ / looks_per_limit));
}

}  // namespace hookline
