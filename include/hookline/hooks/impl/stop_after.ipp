#pragma once

#include <hookline/hooks/stop_after.hpp>

namespace hookline {

HOOKLINE_INLINE void stop_after::begin(session_control& session) { deadline_ = session.clock().now() + limit_; }

HOOKLINE_INLINE void stop_after::after_create_session(session_control& session, coordinator& /*coord*/) const {
  session.wake_at(deadline_);
}

HOOKLINE_INLINE void stop_after::between_runs(session_control& session) {
  session.request_stop(stop_reason::time_limit);
}

}  // namespace hookline
