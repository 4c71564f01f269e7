#pragma once

// What hooks ask for.

#include <hookline/session/detail/core.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE void core::join(consensus& replicas) {
  require_beginning("join");
  if (consensus_ != &alone_) fail("a session belongs to one group of replicas, and a second hook names another");
  replicas.join(parts_for_consensus());
  consensus_ = &replicas;
  if (follows_chief()) schedule.ignore_time();
}

HOOKLINE_INLINE void core::save_with(std::shared_ptr<checkpointer> given) {
  require_beginning("save_with");
  if (options.checkpoint_dir.empty()) options.checkpoint_dir = given->directory();
  saver_ = hooks.running();
  checkpoints.save_with(std::move(given));
}

HOOKLINE_INLINE session_writer& core::add_writer(std::unique_ptr<any_writer> summaries) {
  require_beginning("add_writer");
  return *writers_.emplace_back(&added_writers_.emplace_front(std::move(summaries), options.is_chief, status));
}

HOOKLINE_INLINE input_origin core::follow_input(const input_order& order) {
  if (is_busy() && phase_ != phase::at_boundary && !status.batch.is_read_by_train && input.accumulates()) {
    fail(
        "an update takes several batches of each replica, so a step's number does not say which; use train(batches, "
        "step)");
  }
  if (input.follow(order)) wake_unless_at_boundary();
  if (phase_ != phase::at_boundary) input.check_last_step();  // By then every hook has announced its own.
  return saved.input.origin;
}

HOOKLINE_INLINE void core::fills(state_ref member) {
  require_beginning("fills");
  saved.start.add_filled(saved.parts().front().state, member);
}

HOOKLINE_INLINE void core::request_save() noexcept {
  status.set_wants_save(true);
  wake_unless_at_boundary();
}

HOOKLINE_INLINE void core::request_save(score merit) {
  checkpoints.scores.push_back(std::move(merit));
  request_save();
}

HOOKLINE_INLINE void core::after_boundary(std::function<void()> work) {
  deferred_.push_back(std::move(work));
  wake_unless_at_boundary();
}

HOOKLINE_INLINE bool core::can_postpone() const noexcept {
  const bool is_on_every_replica = consensus_->id().count == 1 || !hooks.is_running_chief_only();
  return !awaits_loop_body_ && !is_finishing_ && is_on_every_replica && hooks.running() &&
         hooks.running() == hooks.first_pending();
}

HOOKLINE_INLINE void core::postpone() {
  if (!can_postpone()) fail("this hook cannot be postponed now; ask can_postpone first");
  is_postponed_ = true;
  status.request_extra_save();
}

HOOKLINE_INLINE void core::sum_over_replicas(std::span<double> numbers) {
  if (!hooks.is_running_chief_only()) consensus_->sum(numbers);
}

HOOKLINE_INLINE void core::on_finish(std::function<void()> work, std::function<bool()> is_needed) {
  require_beginning("on_finish");
  finishers_.push_back({*hooks.running(), std::move(work), std::move(is_needed)});
}

HOOKLINE_INLINE void core::on_close(std::function<void()> work) { closers_.push_back(std::move(work)); }

HOOKLINE_INLINE void core::catch_up() {
  restore_or_initialise(true);
  status.wake();
}

HOOKLINE_INLINE void core::wake_unless_at_boundary() noexcept {
  if (phase_ != phase::at_boundary) status.wake();
}

HOOKLINE_INLINE void core::require_beginning(std::string_view call) const {
  if (has_begun_) fail("session.{} must be called in a hook's begin", call);
}

}  // namespace hookline::detail
