#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/detail/hook_timer.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace hookline::detail {

/// What the scheduler knows of a hook. The default is never due.
struct scheduled_hook {
  const void* hook = nullptr;
  cadence (*cadence_of)(const void* hook) = nullptr;  ///< Asked again each time that the hook is due.
  bool sees_steps = false;
  bool triggers_summaries = false;
  bool reports = false;
  zone_sink* zones = nullptr;
  watch_sink* watches = nullptr;
};

/// Decides which hooks are due, and sets the horizon and the alarm so that the loop comes back for them. A hook is
/// known by its place in the order of adding.
///
/// A boundary calls `begin_boundary`, `for_each_due` and then `arm` or `disarm`. An armed hook is one that sees steps,
/// and is due in the coming step or in the one in progress.
class scheduler {
 public:
  scheduler(clock& time, run_status& status);
  scheduler(const scheduler&) = delete;
  ~scheduler();

  void add(const scheduled_hook& hook);

  /// Makes time stand still, for a replica that takes its timing from another.
  void ignore_time() noexcept { ignores_time_ = true; }

  /// Counts every cadence from the global step and the present time, and forgets what `wake_at` asked for.
  void restart();

  /// Moves the cadences that count epochs, for an input that has taken up another order. A boundary must follow.
  void set_pace(const epoch_pace& pace);

  /// Counts the cadences in steps anew, for a replica that has joined the others at their step.
  void recount_steps();

  [[nodiscard]] bool counts_steps(std::size_t place) const {
    return present_cadence(entries_[place].hook).counts_steps();
  }

  void wake_at(std::size_t place, std::int64_t step) noexcept;
  void wake_at(std::size_t place, seconds time) noexcept;

  /// From here on, a wake-up counts for the next boundary. So call it before looking for the cause of this one.
  void begin_boundary() noexcept;

  /// Moves on the timer of each hook that is due at the global step, and then visits that hook.
  void for_each_due(function_ref<void(std::size_t place)> visit);

  /// Arms the hooks that are due in the next step, and sets the horizon and the alarm.
  void arm();

  /// Has the coming step show nothing to any hook that has a cadence.
  void disarm() noexcept;

  /// Stops handing zones to the profiler, so that it may read those that it has.
  void stop_tracing() noexcept { zones_ = nullptr; }

  /// Lets go of the alarm, its thread and the profiler. Nothing is armed after this.
  void close() noexcept;

  // What a step asks.

  [[nodiscard]] bool is_any_armed() const noexcept { return is_any_armed_; }
  [[nodiscard]] bool is_armed(std::size_t place) const noexcept {
    return is_any_armed_ && entries_[place].timer.is_armed();
  }
  [[nodiscard]] const void* hook_at(std::size_t place) const noexcept { return entries_[place].hook.hook; }
  [[nodiscard]] const epoch_pace& pace() const noexcept { return pace_; }
  [[nodiscard]] bool reports(std::size_t place) const noexcept { return entries_[place].hook.reports; }
  [[nodiscard]] bool records_summaries() const noexcept { return records_summaries_; }
  [[nodiscard]] zone_sink* zones() const noexcept { return zones_; }
  [[nodiscard]] bool is_watching() const noexcept { return is_watching_; }
  [[nodiscard]] const std::vector<watch_sink*>& watches() const noexcept { return watches_; }

 private:
  struct entry {
    scheduled_hook hook;
    hook_timer timer;
  };

  [[nodiscard]] cadence present_cadence(const scheduled_hook& hook) const;

  [[nodiscard]] seconds read_clock() const;

  bool is_any_armed_ = false;
  bool records_summaries_ = false;
  bool is_watching_ = false;
  zone_sink* zones_ = nullptr;
  std::vector<watch_sink*> watches_;
  std::vector<entry> entries_;

  clock& clock_;
  run_status& status_;
  std::unique_ptr<alarm> alarm_;
  seconds alarm_time_ = forever;
  seconds now_{};  ///< A boundary reads the clock once.
  epoch_pace pace_;
  bool ignores_time_ = false;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/scheduler.ipp>
#endif
