#pragma once

#include <hookline/session/detail/scheduler.hpp>
#include <hookline/session/detail/zone_gate.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE scheduler::scheduler(clock& time, run_status& status)
    : clock_{time}, status_{status}, alarm_{time.make_alarm([&status] { status.wake(); })} {}

HOOKLINE_INLINE scheduler::~scheduler() = default;

HOOKLINE_INLINE void scheduler::add(const scheduled_hook& hook) {
  entries_.push_back({hook, hook_timer{hook.sees_steps}});
  if (hook.zones != nullptr) entries_.back().hook.zones = &zone_gate::make(*hook.zones);
}

HOOKLINE_INLINE void scheduler::restart() {
  now_ = read_clock();
  for (auto& [hook, timer] : entries_) timer.restart(present_cadence(hook), status_.global_step(), now_);
}

HOOKLINE_INLINE void scheduler::wake_at(std::size_t place, std::int64_t step) noexcept {
  entries_[place].timer.wake_at(step);
}

HOOKLINE_INLINE void scheduler::wake_at(std::size_t place, seconds time) noexcept {
  entries_[place].timer.wake_at(time);
}

HOOKLINE_INLINE void scheduler::begin_boundary() noexcept { status_.horizon().acknowledge(); }

HOOKLINE_INLINE void scheduler::for_each_due(function_ref<void(std::size_t place)> visit) {
  const auto step = status_.global_step();
  now_ = read_clock();
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    auto& [hook, timer] = entries_[place];
    if (!timer.is_due(step, now_)) continue;
    timer.mark(present_cadence(hook), step, now_);
    visit(place);
  }
}

HOOKLINE_INLINE void scheduler::arm() {
  disarm();
  auto next_step = no_step;
  auto next_report = no_step;
  auto next_time = forever;
  const auto last_step = status_.last_step() > status_.global_step() ? *status_.last_step() : no_step;
  for (auto& [hook, timer] : entries_) {
    if (hook.triggers_summaries && hook.sees_steps && !present_cadence(hook).is_never()) timer.end_at(last_step);
    timer.arm_if_due(status_.global_step() + 1, now_);
    next_step = std::min(next_step, timer.horizon());
    if (hook.reports) next_report = std::min(next_report, timer.horizon());
    next_time = std::min(next_time, timer.deadline());
    if (!timer.is_armed()) continue;
    is_any_armed_ = true;
    records_summaries_ |= hook.triggers_summaries;
    if (hook.zones != nullptr) zones_ = hook.zones;
    if (hook.watches != nullptr) watches_.push_back(hook.watches);
  }
  is_watching_ = !watches_.empty();
  status_.plan_meeting(next_report);
  if (std::exchange(alarm_time_, next_time) != next_time && !ignores_time_) alarm_->set(next_time);
  status_.horizon().raise_to(next_step);
}

HOOKLINE_INLINE void scheduler::disarm() noexcept {
  is_any_armed_ = records_summaries_ = is_watching_ = false;
  zones_ = nullptr;
  watches_.clear();
}

HOOKLINE_INLINE void scheduler::close() noexcept {
  disarm();
  alarm_.reset();
  for (const auto& [hook, timer] : entries_) {
    if (hook.zones != nullptr) static_cast<zone_gate*>(hook.zones)->shut();
  }
}

HOOKLINE_INLINE cadence scheduler::present_cadence(const scheduled_hook& hook) const {
  return hook.cadence_of != nullptr ? hook.cadence_of(hook.hook).at_pace(pace_) : never;
}

HOOKLINE_INLINE seconds scheduler::read_clock() const { return ignores_time_ ? seconds{0} : clock_.now(); }

HOOKLINE_INLINE void scheduler::set_pace(const epoch_pace& pace) {
  if (std::exchange(pace_, pace) != pace) recount_steps();
}

HOOKLINE_INLINE void scheduler::recount_steps() {
  for (auto& [hook, timer] : entries_) timer.recount_steps(present_cadence(hook), status_.global_step());
}

}  // namespace hookline::detail
