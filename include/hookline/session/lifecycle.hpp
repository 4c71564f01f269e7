#pragma once

#include <hookline/session/persistence.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

namespace hookline::detail {

/// All of a session but its steps: creation, the boundaries between steps, recovery and the end.
class lifecycle : public persistence {
 public:
  void catch_up() final {
    restore_or_initialise(true);
    start_summaries_at(global_step() + 1);
    wake();
  }

 protected:
  using persistence::persistence;
  ~lifecycle() = default;

  virtual void start_summaries_at(std::int64_t step) = 0;
  virtual void close_summaries() = 0;

  [[gnu::noinline]] void open(const state_ref& model) {
    try {
      alarm_ = clock().make_alarm([this] { wake(); });
      renew_coordinator();
      gather_state(model);
      call_each(&hook_slot::begin);
      create(false);
    } catch (...) {
      handle_error();
    }
  }

  /// What `should_stop` does once the horizon is reached.
  [[gnu::noinline]] bool look_for_stop() {
    if (is_busy()) return stop_requested();
    if (stopping_) return true;
    try {
      cross_boundary();
    } catch (...) {
      handle_error();
    }
    return stopping_;
  }

  /// Does what is due after the global step, and prepares the next one. It may be called again at the same step.
  [[gnu::noinline]] void cross_boundary() {
    phase_ = phase::at_boundary;
    horizon_.acknowledge();
    raise_background_errors();
    const auto step = global_step();
    const auto now = clock().now();
    for (auto& slot : slots_) {
      if (!slot.timer.is_due(step, now)) continue;
      slot.timer.mark(slot.cadence_of(slot.hook), step, now);
      if (is_sound(reason())) call(slot, &hook_slot::between_runs);
    }
    save_if_requested();
    zone_sink_ = nullptr;
    for (const auto& work : std::exchange(deferred_, {})) work();
    if (stop_requested()) return halt();
    arm(step, now);
    phase_ = phase::ready;
  }

  /// Calls `before_run` on the armed hooks from one place in the tuple up to another.
  [[gnu::noinline]] void before_run_if_armed(std::size_t first, std::size_t last) {
    for (auto i = first; i < last; ++i) {
      if (slots_[i].timer.is_armed()) call(slots_[i], &hook_slot::before_run);
    }
  }

  /// Called in a catch block. Returns if the run can go on, or has come to the end of its input; otherwise ends the
  /// session and throws.
  [[gnu::noinline]] void handle_error() {
    phase_ = phase::at_boundary;
    for (auto thrown = std::current_exception();;) {
      if (holds<end_of_input>(thrown) && restores_ > 0) {
        if (!holds<run_stopped>(thrown)) request_stop(stop_reason::end_of_input);
        return halt();
      }
      const bool will_recover = may_recover_from(thrown);
      if (!will_recover) {
        thrown = cause_of(thrown);
        note_failure(thrown);
      }
      const failure what{thrown};
      for (auto& slot : slots_) log_any_error([&] { call(slot, &hook_slot::on_error, what); });
      if (!will_recover) {
        release(thrown);
        std::rethrow_exception(thrown);
      }
      try {
        return recover_from(thrown);
      } catch (...) {
        thrown = std::current_exception();
      }
    }
  }

  /// The final save, then every `end`, then the threads and the files. All of them run, and the first error is thrown.
  [[gnu::noinline]] run_result finish() {
    if (is_busy()) detail::fail("a session cannot be closed from its own step or hooks; use request_stop");
    if (phase_ == phase::closed) return result();
    requested_stop_ = reason() == stop_reason::none ? stop_reason::requested : reason();
    halt();
    phase_ = phase::at_boundary;
    try {
      request_save();
      save_if_requested();
      if (store_) store_->wait();
    } catch (...) {
      note_failure(std::current_exception());  // Ahead of handle_error, so that nothing is retried.
      handle_error();
    }
    std::exception_ptr first;
    for (auto& slot : slots_) keep_first_error(first, [&] { call(slot, &hook_slot::end); });
    release(first);
    if (!first) return result();
    note_failure(first);
    std::rethrow_exception(first);
  }

  /// What the destructor does. A session that an exception is leaving saves nothing more.
  [[gnu::noinline]] void finish_quietly() noexcept {
    if (phase_ == phase::closed) return;
    if (std::uncaught_exceptions() == exceptions_at_start_) return log_any_error([this] { finish(); });
    auto in_flight = std::make_exception_ptr(error{"an exception left the session's scope"});
    note_failure(in_flight);
    release(in_flight);
  }

  [[noreturn, gnu::noinline]] void refuse_to_run() const {
    if (is_busy()) detail::fail("a step or a hook cannot run another step of its own session");
    detail::fail("run was called after the session stopped ({}); ask should_stop first", name_of(reason()));
  }

  [[nodiscard]] bool is_busy() const noexcept { return phase_ == phase::in_step || phase_ == phase::at_boundary; }

  bool stopping_ = false;

 private:
  void create(bool is_recovery) {
    restore_or_initialise(is_recovery);
    start_summaries_at(global_step() + 1);
    const auto now = clock().now();
    for (auto& slot : slots_) slot.timer.restart(slot.cadence_of(slot.hook), global_step(), now);
    call_each(&hook_slot::after_create_session);
    cross_boundary();
  }

  void renew_coordinator() {
    wake_on_stop_.reset();
    auto fresh = std::make_unique<hookline::coordinator>(hookline::coordinator::closes_later{});
    // A thread that outlasted its grace period may still hold a reference to the old one.
    if (coordinator_) retired_coordinators_.push_back(std::move(coordinator_));
    coordinator_ = std::move(fresh);
    stopped_coordinator_ = false;
    wake_on_stop_.emplace(coordinator_->stop_token(), [this] { wake(); });
  }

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
    if (std::exchange(alarm_time_, next_time) != next_time) alarm_->set(next_time);
    horizon_.raise_to(next_step);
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

  [[nodiscard]] bool may_recover_from(const std::exception_ptr& thrown) {
    if (!holds<recoverable_error>(thrown) || requested_stop_ != stop_reason::none) return false;
    if (coordinator_->should_stop() && !stopped_coordinator_ && !coordinator_->requested_exception()) return false;
    if (!can_start_again()) {
      log(log_level::warning, "cannot recover: there is no checkpoint, and no `initialise` option");
      return false;
    }
    if (global_step() > furthest_failure_) attempts_ = 0;
    furthest_failure_ = std::max(furthest_failure_, global_step());
    return attempts_++ < options_.recovery.max_attempts;
  }

  void recover_from(const std::exception_ptr& thrown) {
    disarm();
    deferred_.clear();
    try {
      stop_threads();
    } catch (const recoverable_error&) {  // NOLINT(bugprone-empty-catch): it is the one in hand, or is cured with it.
    }
    if (store_) store_->wait();
    log(log_level::warning, "recovering (attempt {} of {}) after step {}: {}", attempts_,
        std::int64_t{options_.recovery.max_attempts}, global_step(), message_of(thrown));
    back_off();
    if (stop_requested()) std::rethrow_exception(thrown);
    renew_coordinator();
    create(true);
  }

  void back_off() {
    constexpr seconds longest{60};
    constexpr seconds slice{0.1};
    auto left = options_.recovery.first_delay;
    for (auto attempt = attempts_; attempt > 1 && left < longest; --attempt) left *= 2;
    for (; left.count() > 0 && !stop_requested(); left -= slice) clock().sleep_for(std::min(left, slice));
  }

  void stop_threads() {
    if (!coordinator_ || std::exchange(stopped_coordinator_, true)) return;
    coordinator_->shut_down();
    coordinator_->join(options_.stop_grace_period, true);
  }

  [[nodiscard]] static std::exception_ptr cause_of(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const rollback& refused) {
      return refused.cause();
    } catch (...) {
      return thrown;
    }
  }

  void note_failure(const std::exception_ptr& thrown) {
    request_stop(holds<non_finite_error>(thrown) ? stop_reason::non_finite : stop_reason::error);
    if (failure_message_.empty()) failure_message_ = message_of(thrown);
  }

  /// Lets go of the threads, the pending save, the directory's lock and the event file.
  void release(std::exception_ptr& first) noexcept {
    disarm();
    keep_first_error(first, [this] {
      if (store_) store_->close();
    });
    keep_first_error(first, [this] { close_summaries(); });
    keep_first_error(first, [this] { stop_threads(); });
    for (const auto& work : std::exchange(closers_, {})) keep_first_error(first, work);
    alarm_.reset();
    stopping_ = true;
    phase_ = phase::closed;
    wake();
  }

  /// Errors after the first are logged.
  [[gnu::noinline]] static void keep_first_error(std::exception_ptr& first,
                                                 const std::function<void()>& work) noexcept {
    try {
      work();
    } catch (...) {
      if (!first) first = std::current_exception();
      const auto message = message_of(std::current_exception());
      if (message != message_of(first)) log(log_level::error, "{}", message);
    }
  }

  static void log_any_error(const std::function<void()>& work) noexcept {
    std::exception_ptr thrown;
    keep_first_error(thrown, work);
    if (thrown) log(log_level::error, "{}", message_of(thrown));
  }

  [[nodiscard]] run_result result() const { return {reason(), global_step(), signal_, failure_message_}; }

  std::unique_ptr<alarm> alarm_;
  seconds alarm_time_ = forever;
  std::optional<std::stop_callback<std::function<void()>>> wake_on_stop_;
  std::vector<std::unique_ptr<hookline::coordinator>> retired_coordinators_;
  std::int64_t attempts_ = 0;
  std::int64_t furthest_failure_ = -1;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace hookline::detail
