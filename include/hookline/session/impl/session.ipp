#pragma once

#include <hookline/session/detail/read_only.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace hookline {

HOOKLINE_INLINE hookline::coordinator& session_control::coordinator() const noexcept {
  return core_->threads.current();
}

HOOKLINE_INLINE bool session_control::was_restored() const noexcept { return core_->was_restored(); }

HOOKLINE_INLINE bool session_control::repeats_earlier_steps() const noexcept { return core_->repeats_earlier_steps(); }

HOOKLINE_INLINE void session_control::expect_difference() noexcept { core_->expect_difference(); }

HOOKLINE_INLINE const state_parts& session_control::saved_state() const noexcept { return core_->saved.parts(); }

HOOKLINE_INLINE std::optional<std::int64_t> session_control::last_step() const noexcept {
  return core_->status.last_step();
}

HOOKLINE_INLINE stop_reason session_control::reason() const noexcept { return core_->status.reason(); }

HOOKLINE_INLINE bool session_control::stop_requested() const noexcept { return core_->status.is_stopping(); }

HOOKLINE_INLINE void session_control::announce_last_step(std::int64_t step) noexcept {
  core_->status.announce_last_step(step);
}

HOOKLINE_INLINE void session_control::request_stop(stop_reason why) noexcept { core_->status.request_stop(why); }

HOOKLINE_INLINE void session_control::interrupt(int signal) noexcept { core_->status.interrupt(signal); }

HOOKLINE_INLINE void session_control::fail(std::string_view message, stop_reason why) {
  detail::log_error("{}", message);
  core_->status.fail(message, why);
}

HOOKLINE_INLINE void session_control::wake_at(std::int64_t step) noexcept {
  if (const auto& caller = core_->hooks.running()) core_->schedule.wake_at(*caller, step);
}

HOOKLINE_INLINE void session_control::wake_at(seconds time) noexcept {
  if (const auto& caller = core_->hooks.running()) core_->schedule.wake_at(*caller, time);
}

HOOKLINE_INLINE void session_control::wake_at_first_step(const cadence& usual) noexcept {
  if (!usual.is_never() && global_step() == options().initial_step) wake_at(global_step() + 1);
}

HOOKLINE_INLINE void session_control::after_boundary(std::function<void()> work) {
  core_->after_boundary(std::move(work));
}

HOOKLINE_INLINE void session_control::on_close(std::function<void()> work) { core_->on_close(std::move(work)); }

HOOKLINE_INLINE void session_control::save_with(std::shared_ptr<checkpointer> checkpoints) {
  core_->save_with(std::move(checkpoints));
}

HOOKLINE_INLINE void session_control::request_save() noexcept { core_->request_save(); }

HOOKLINE_INLINE void session_control::request_save(score merit) { core_->request_save(std::move(merit)); }

HOOKLINE_INLINE bool session_control::wait_for_checkpoint(std::int64_t step) {
  return core_->checkpoints.wait_for(step);
}

HOOKLINE_INLINE void session_control::catch_up() { core_->catch_up(); }

HOOKLINE_INLINE void session_control::join(consensus& replicas) { core_->join(replicas); }

HOOKLINE_INLINE bool session_control::sit_out_until(std::int64_t step) { return core_->replicas().sit_out_until(step); }

HOOKLINE_INLINE bool session_control::is_branch() const noexcept { return core_->is_branch(); }

HOOKLINE_INLINE void session_control::request_extra_save() noexcept { core_->status.request_extra_save(); }

HOOKLINE_INLINE std::optional<save_cost> session_control::last_save_cost() const {
  return core_->checkpoints.files().last_cost();
}

HOOKLINE_INLINE void session_control::allow_rollbacks() noexcept { core_->checkpoints.allows_rollbacks = true; }

HOOKLINE_INLINE void session_control::fills(state_ref member) { core_->fills(member); }

HOOKLINE_INLINE input_origin session_control::follow_input(const input_order& order) {
  return core_->follow_input(order);
}

HOOKLINE_INLINE std::int64_t session_control::announce_last_epoch(const input_order& order, std::int64_t epochs) {
  core_->follow_input(order);
  return core_->input.announce_last_epoch(epochs);
}

HOOKLINE_INLINE const epoch_pace& session_control::pace() const noexcept { return core_->schedule.pace(); }

HOOKLINE_INLINE bool session_control::is_finishing() const noexcept { return core_->is_finishing(); }

HOOKLINE_INLINE void session_control::on_finish(std::function<void()> work, std::function<bool()> is_needed) {
  core_->on_finish(std::move(work), std::move(is_needed));
}

HOOKLINE_INLINE bool session_control::was_cut_short() const noexcept { return core_->was_cut_short(); }

HOOKLINE_INLINE void session_control::run_read_only(const std::function<void()>& work) {
  detail::run_read_only(core_->saved.model(), work, !std::exchange(core_->has_checked_read_only, true));
}

HOOKLINE_INLINE void session_control::allow_scored_saves() noexcept { core_->allow_scored_saves(); }

HOOKLINE_INLINE void session_control::announce_weights(std::int64_t step) noexcept {
  core_->status.announce_weights(step);
}

HOOKLINE_INLINE void session_control::save_ahead() { core_->save_ahead(); }

HOOKLINE_INLINE bool session_control::can_postpone() const noexcept { return core_->can_postpone(); }

HOOKLINE_INLINE void session_control::postpone() { core_->postpone(); }

HOOKLINE_INLINE void session_control::sum_over_replicas(std::span<double> numbers) {
  core_->sum_over_replicas(numbers);
}

}  // namespace hookline
