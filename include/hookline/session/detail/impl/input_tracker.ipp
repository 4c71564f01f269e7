#pragma once

#include <hookline/session/detail/input_tracker.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE input_tracker::input_tracker(input_progress& progress, run_status& status, scheduler& schedule,
                                             bool is_chief) noexcept
    : progress_{progress}, status_{status}, schedule_{schedule}, is_chief_{is_chief} {}

HOOKLINE_INLINE void input_tracker::start(const consensus& replicas, bool was_restored) {
  replicas_ = &replicas;
  was_restored_ = was_restored;
  if (!was_restored) progress_.first_step = status_.global_step();
  schedule_.set_pace(find_pace());
}

HOOKLINE_INLINE bool input_tracker::follow(const input_order& order) {
  if (replicas_ == nullptr) fail("the input's order can be followed from after_create_session on, and not in begin");
  if (progress_.order == order) return false;
  has_changed_ |= progress_.follow(order, batches_read());
  const auto pace = find_pace();
  if (pace == schedule_.pace()) return false;
  schedule_.set_pace(pace);
  return true;
}

HOOKLINE_INLINE void input_tracker::check_last_step() {
  const auto last = status_.last_step();
  const auto& pace = schedule_.pace();
  const bool has_shifted = progress_.origin.shift != 0;
  if ((!has_shifted && pace.steps == pace.batches) || !last || std::exchange(has_checked_last_step_, true)) return;
  const auto per_epoch = progress_.order.batches_from(0);
  if (*last % per_epoch != 0 || !is_chief_) return;
  log_warning(
      "the run stops at step {}, which is after {:.3g} epochs and not {}, since {}; stop_after_epochs counts the "
      "examples",
      *last, static_cast<double>(*last - pace.shift) / static_cast<double>(shares().updates_in(per_epoch)),
      *last / per_epoch, has_shifted ? "the input's order has changed" : "an update takes several batches");
}

HOOKLINE_INLINE std::int64_t input_tracker::announce_last_epoch(std::int64_t epochs) {
  has_checked_last_step_ = true;
  const auto per_epoch = shares().updates_in(progress_.order.batches_from(0));
  const auto steps_without_input = accumulates() ? 0 : status_.global_step() - progress_.first_step - batches_read();
  const auto shift = schedule_.pace().shift + steps_without_input;
  const auto last = epochs > (no_step - std::abs(shift)) / per_epoch ? no_step : (epochs * per_epoch) + shift;
  status_.announce_last_step(last);
  return last;
}

HOOKLINE_INLINE void input_tracker::announce_length(std::int64_t length) {
  if (!accumulates()) status_.announce_last_step(status_.global_step() + length - progress_.position);
}

HOOKLINE_INLINE void input_tracker::describe_batch(const input_order& order) {
  const auto [epoch, first] = place_of(order, progress_.origin, progress_.position);
  auto& batch = status_.batch;
  batch.epoch_length = order.batches_from(0);
  batch.index = (progress_.position - progress_.origin.shift) % batch.epoch_length;
  batch.next =
      batch.index + 1 < batch.epoch_length || epoch + 1 < order.part.epochs ? next_batch::exists : next_batch::none;
  const auto size = order.size_from(first);
  batch.size = static_cast<double>(order.part.end_in(size) - order.part.begin_in(size));
}

HOOKLINE_INLINE void input_tracker::describe_batch(std::int64_t length) {
  auto& batch = status_.batch;
  batch.epoch_length = length;
  batch.index = progress_.position;
  batch.next = batch.index + 1 < length ? next_batch::exists : next_batch::none;
}

HOOKLINE_INLINE void input_tracker::note_length(std::int64_t length) {
  const auto before = std::exchange(progress_.length, length);
  if (before == 0 || before == length || progress_.position == 0 || !is_chief_) return;
  log_warning(
      "the input had {} batches, and now has {}; the first {} count as read, unless you pass hookline::stream(input)",
      before, length, progress_.position);
}

HOOKLINE_INLINE void input_tracker::note_all_was_read() const {
  if (!is_chief_) return;
  log_info(
      "the run has read all of this input already, so it takes no step; to read other batches, pass "
      "hookline::stream(input)");
}

HOOKLINE_INLINE std::string input_tracker::unfinished_epoch() const {
  return progress_.unfinished_epoch(batches_read());
}

HOOKLINE_INLINE update_shares input_tracker::shares() const noexcept {
  return {replicas_->gradients_per_update(), replicas_->id()};
}

HOOKLINE_INLINE epoch_pace input_tracker::find_pace() const noexcept {
  if (!accumulates() || !has_batches(progress_.order)) return {.shift = progress_.first_step + progress_.origin.shift};
  const auto batches = progress_.order.batches_from(0);
  const auto steps = shares().updates_in(batches);
  if (!replicas_->repeats_exactly()) return {0, batches, steps};  // Each replica reads at a rate of its own.
  const auto read = progress_.position - progress_.origin.shift;
  const auto taken = (read / batches * steps) + shares().update_of(read % batches, batches);
  return {progress_.position == 0 && was_restored_ ? progress_.first_step : status_.global_step() - taken, batches,
          steps};
}

HOOKLINE_INLINE std::int64_t input_tracker::batches_read() const noexcept {
  return progress_.position > 0 ? progress_.position : status_.global_step() - progress_.first_step;
}

}  // namespace hookline::detail
