#pragma once

// Entering a step, and crossing the boundary after it.

#include <hookline/session/detail/core.hpp>

#include <cstddef>
#include <exception>
#include <string_view>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE void core::end_setup(bool are_draws_setup) { saved.setup.end(saved.model(), are_draws_setup); }

HOOKLINE_INLINE void core::begin_steps() noexcept {
  has_begun_steps_ = true;
  if (phase_ == phase::setting_up) phase_ = phase::ready;
  checkpoints.files().begin_steps();
}

HOOKLINE_INLINE void core::cross_boundary() {
  call_due_hooks();
  complete_boundary();
}

HOOKLINE_INLINE void core::cross_boundary_after_step() {
  const bool has_loop_body = !is_training_ && phase_ != phase::step_ending;
  awaits_loop_body_ = has_loop_body;
  call_due_hooks();
  // Replicas must all wait or all go on, and none knows what the others want.
  if (!has_loop_body || !is_loop_headed_ ||
      (!status.wants_save() && !status.is_stop_final() && consensus_->id().count == 1))
    return complete_boundary();
  phase_ = phase::before_save;
  status.wake();
}

HOOKLINE_INLINE void core::call_due_hooks() {
  phase_ = phase::at_boundary;
  schedule.begin_boundary();
  rethrow_background_errors();
  schedule.for_each_due([this](std::size_t place) { hooks.add_pending(place); });
  while (const auto place = hooks.first_pending()) {
    if (schedule.reports(*place) && !consensus_->is_meeting()) return status.request_meeting();
    if (is_sound(status.reason())) hooks.call<callback::between_runs>(*place);
    if (std::exchange(is_postponed_, false)) return;
    hooks.drop_first_pending();
  }
}

HOOKLINE_INLINE void core::complete_boundary() {
  drain_requests();
  if (consensus_->has_stopped()) {
    // The stop may be a thread's recoverable error, reported while the hooks ran.
    if (!status.is_stop_final()) rethrow_background_errors();
    save_before_halting();
    return halt();
  }
  schedule.arm();
  if (!is_loop_headed_) status.horizon().flag();  // So that the first `should_stop` is noticed.
  phase_ = has_begun_steps_ ? phase::ready : phase::setting_up;
}

HOOKLINE_INLINE void core::begin_training() {
  if (is_busy()) refuse_to_run();
  is_training_ = true;
  if (!has_begun_steps_) begin_steps();
}

HOOKLINE_INLINE bool core::look_for_stop() {
  if (is_busy()) return status.is_stopping();
  if (unfinished_step) return false;
  awaits_loop_body_ = false;
  if (!std::exchange(is_loop_headed_, true)) end_setup(true);
  if (is_halted_ && phase_ != phase::before_save) return true;
  try {
    cross_boundary();
  } catch (...) {
    handle_error();
  }
  return is_halted_;
}

HOOKLINE_INLINE void core::before_run_if_armed(std::size_t first, std::size_t last) {
  if (unfinished_step) return;
  for (auto place = first; place < last; ++place) {
    if (schedule.is_armed(place)) hooks.call<callback::before_run>(place, this);
  }
}

HOOKLINE_INLINE void core::prepare_to_run() {
  end_setup(false);  // A loop that does not ask `should_stop` may draw for each step ahead of its `run`.
  if (!has_begun_steps_ && !is_busy()) begin_steps();
  if (phase_ == phase::before_save) static_cast<void>(look_for_stop());
  if (!is_ready()) refuse_to_run();
}

HOOKLINE_INLINE void core::refuse_to_run() const {
  if (has_open_step()) fail("step {} is still open; call end_step before another begins", status.global_step() + 1);
  if (is_busy()) fail("a step or a hook cannot run another step of its own session");
  fail("a step was begun after the session stopped ({}); ask should_stop first", name_of(status.reason()));
}

HOOKLINE_INLINE void core::require_open_step(std::string_view call) const {
  if (!has_open_step()) fail("{} was called with no step open; call begin_step first", call);
}

HOOKLINE_INLINE void core::take_open_step(std::string_view call) {
  require_open_step(call);
  phase_ = phase::step_ending;
}

HOOKLINE_INLINE void core::cancel_open_step(const std::exception_ptr& why) {
  take_open_step("cancel_step");
  try {
    std::rethrow_exception(why ? why : std::make_exception_ptr(end_of_input{}));
  } catch (...) {
    handle_error();
  }
}

HOOKLINE_INLINE void core::refuse_open_step() const {
  if (!has_open_step()) return;
  fail("step {} was begun and not ended, so the state cannot be saved; call end_step, or cancel_step if it never ran",
       status.global_step() + 1);
}

HOOKLINE_INLINE void core::halt() {
  status.is_stop_final() ? schedule.disarm() : schedule.arm();  // After the coordinator's stop, `run` may still step.
  is_halted_ = true;
  phase_ = status.is_stop_final() ? phase::halted : phase::ready;
  threads.current().close_queues();
  status.wake();
}

}  // namespace hookline::detail
