#pragma once

#include <hookline/input/stop_after_epochs.hpp>

namespace hookline {

HOOKLINE_INLINE stop_after_epochs::stop_after_epochs(const shuffled_batches& batches, count epochs)
    : order_{batches.order()}, epochs_{epochs.at_least(0, "stop_after_epochs's count")} {}

HOOKLINE_INLINE void stop_after_epochs::after_create_session(session_control& session, coordinator& /*coord*/) const {
  session.wake_at(session.announce_last_epoch(order_, epochs_));
}

HOOKLINE_INLINE void stop_after_epochs::between_runs(session_control& session) {
  session.request_stop(stop_reason::step_limit);
}

}  // namespace hookline
