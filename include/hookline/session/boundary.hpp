#pragma once

#include <hookline/session/persistence.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace hookline::detail {

/// The part of a session that acts between two steps: it calls the hooks that are due, saves, and sets the horizon.
class boundary : public persistence {
 protected:
  using persistence::persistence;
  ~boundary() = default;

  /// Does what is due after the global step, and prepares the next one. It may be called again at the same step.
  void cross_boundary() {
    phase_ = phase::at_boundary;
    horizon_.acknowledge();
    raise_background_errors();
    const auto step = global_step();
    const auto now = timer_time();
    for (auto& slot : slots_) {
      if (!slot.timer.is_due(step, now)) continue;
      slot.timer.mark(slot.cadence_of(slot.hook), step, now);
      if (is_sound(reason())) call(slot, &hook_slot::between_runs);
    }
    do {
      save_if_requested();
    } while (replicas_ != nullptr && replicas_->is_sitting_out());
    zone_sink_ = nullptr;
    for (const auto& work : std::exchange(deferred_, {})) work();
    if (replicas_ != nullptr ? replicas_->has_stopped() : stop_requested()) {
      // The stop may be a thread's recoverable error, reported while the hooks ran.
      if (replicas_ == nullptr && requested_stop_ == stop_reason::none) raise_background_errors();
      return halt();
    }
    arm(global_step(), now);
    phase_ = phase::ready;
  }

  /// Calls `before_run` on the armed hooks from one place in the tuple up to another.
  void before_run_if_armed(std::size_t first, std::size_t last) {
    for (auto i = first; i < last; ++i) {
      if (slots_[i].timer.is_armed()) call(slots_[i], &hook_slot::before_run);
    }
  }

  void disarm() noexcept {
    some_hook_is_armed_ = recording_summaries_ = watching_ = false;
    zone_sink_ = nullptr;
    watch_sinks_.clear();
  }

  /// A stop that came only from the coordinator leaves `run` allowed, as it does in TensorFlow.
  void halt() {
    disarm();
    stopping_ = true;
    phase_ = requested_stop_ == stop_reason::none ? phase::ready : phase::halted;
    coordinator_->close_queues();
    wake();
  }

  /// The time that cadences go by. Among replicas only the chief's timers count, so on the others it stands still.
  [[nodiscard]] seconds timer_time() const { return follows_chief() ? seconds{0} : clock().now(); }

  bool stopping_ = false;
  std::unique_ptr<alarm> alarm_;

 private:
  void raise_background_errors() {
    if (store_) store_->rethrow_failure();
    if (!coordinator_->should_stop()) return;
    const auto reported = coordinator_->requested_exception();
    if (reported && holds<recoverable_error>(reported)) std::rethrow_exception(reported);
  }

  /// Finds the hooks that are due in the next step, and sets the horizon and the alarm.
  void arm(std::int64_t step, seconds now) {
    disarm();
    auto next_step = no_step;
    auto next_time = forever;
    for (auto& slot : slots_) {
      slot.timer.arm_if_due(step + 1, now);
      next_step = std::min(next_step, slot.timer.horizon());
      next_time = std::min(next_time, slot.timer.deadline());
      if (!slot.timer.is_armed()) continue;
      some_hook_is_armed_ = true;
      recording_summaries_ |= slot.triggers_summaries;
      if (slot.zones != nullptr) zone_sink_ = slot.zones;
      if (slot.watches != nullptr) watch_sinks_.push_back(slot.watches);
    }
    watching_ = !watch_sinks_.empty();
    if (std::exchange(alarm_time_, next_time) != next_time && !follows_chief()) alarm_->set(next_time);
    horizon_.raise_to(next_step);
  }

  seconds alarm_time_ = forever;
};

}  // namespace hookline::detail
