#pragma once

#include <hookline/hooks/global_step_waiter.hpp>

namespace hookline {

HOOKLINE_INLINE void global_step_waiter::after_create_session(session_control& session, coordinator& /*coord*/) const {
  if (session.global_step() >= step_ || session.sit_out_until(step_)) return;
  if (session.is_chief()) detail::fail("the chief cannot wait for step {}: only it writes checkpoints", step_);
  if (session.options().checkpoint_dir.empty()) detail::fail("a global_step_waiter needs a checkpoint_dir to watch");
  session.wake_at(session.global_step() + 1);
}

}  // namespace hookline
