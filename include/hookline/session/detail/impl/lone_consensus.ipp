#pragma once

#include <hookline/session/detail/lone_consensus.hpp>

namespace hookline::detail {

HOOKLINE_INLINE void lone_consensus::join(const local_run& run) {
  status_ = &run.status;
  hear_ = run.hear;
}

HOOKLINE_INLINE void lone_consensus::report(reported_metrics metrics) { hear_(metrics); }

HOOKLINE_INLINE consensus::decision lone_consensus::decide(bool can_save) {
  return status_->wants_save() && can_save && is_sound(status_->reason()) ? decision::save : decision::no_save;
}

HOOKLINE_INLINE state_parts lone_consensus::gather_own_state() { return {}; }

HOOKLINE_INLINE bool lone_consensus::has_stopped() const noexcept { return status_->is_stopping(); }

}  // namespace hookline::detail
