#pragma once

#include <hookline/session/boundary.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <stop_token>
#include <utility>

namespace hookline::detail {

/// All of a session but its steps and the boundaries between them: creation, recovery and the end.
class lifecycle : public boundary {
 public:
  void catch_up() final {
    restore_or_initialise(true);
    start_summaries_at(global_step() + 1);
    wake();
  }

 protected:
  explicit lifecycle(session_options&& options) : boundary{std::move(options)} {}
  ~lifecycle() = default;

  virtual void start_summaries_at(std::int64_t step) = 0;
  virtual void close_summaries() = 0;

  void open(const state_ref& model) {
    try {
      alarm_ = clock().make_alarm([this] { wake(); });
      renew_coordinator();
      gather_state(model);
      call_each(&hook_slot::begin);
      has_begun_ = true;
      keep_own_input_position();
      create(false);
    } catch (...) {
      handle_error();
    }
  }

  /// What `should_stop` does once the horizon is reached.
  bool look_for_stop() {
    if (is_busy()) return stop_requested();
    if (stopping_) return true;
    try {
      cross_boundary();
    } catch (...) {
      handle_error();
    }
    return stopping_;
  }

  /// Called in a catch block. Returns if the run can go on, or has come to the end of its input; otherwise ends the
  /// session and throws.
  void handle_error() {
    phase_ = phase::at_boundary;
    for (auto thrown = std::current_exception();;) {
      if (replicas_ != nullptr) thrown = replicas_->share_error(thrown);
      if (holds<end_of_input>(thrown) && restores_ > 0) {
        if (!holds<run_stopped>(thrown)) request_stop(stop_reason::end_of_input);
        return halt();
      }
      bool will_recover = may_recover_from(thrown);
      if (replicas_ != nullptr) will_recover = replicas_->agree_to_recover(will_recover);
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
  run_result finish() {
    if (is_busy()) detail::fail("a session cannot be closed from its own step or hooks; use request_stop");
    if (phase_ == phase::closed) return result();
    requested_stop_ = reason() == stop_reason::none ? stop_reason::requested : reason();
    halt();
    phase_ = phase::at_boundary;
    try {
      if (replicas_ != nullptr) replicas_->leave();
      request_save();
      save_if_requested();
      if (store_) store_->wait();
    } catch (...) {
      note_failure(std::current_exception());  // Ahead of handle_error, so that nothing is retried.
      handle_error();
    }
    if (store_ && is_sound(reason()) && !result().finished()) {
      log_info("interrupted ({}): step {} is saved, and a rerun goes on from there", name_of(reason()), global_step());
    }
    std::exception_ptr first;
    for (auto& slot : slots_) keep_first_error(first, [&] { call(slot, &hook_slot::end); });
    release(first);
    if (!first) return result();
    note_failure(first);
    std::rethrow_exception(first);
  }

  /// What the destructor does. A session that an exception is leaving saves nothing more.
  void finish_quietly() noexcept {
    if (phase_ == phase::closed) return;
    if (std::uncaught_exceptions() == exceptions_at_start_) return log_any_error([this] { finish(); });
    auto in_flight = std::make_exception_ptr(error{"an exception left the session's scope"});
    note_failure(in_flight);
    release(in_flight);
  }

  [[noreturn]] void refuse_to_run() const {
    if (is_busy()) detail::fail("a step or a hook cannot run another step of its own session");
    detail::fail("run was called after the session stopped ({}); ask should_stop first", name_of(reason()));
  }

  [[nodiscard]] bool is_busy() const noexcept { return phase_ == phase::in_step || phase_ == phase::at_boundary; }

 private:
  void create(bool is_recovery) {
    restore_or_initialise(is_recovery);
    start_summaries_at(global_step() + 1);
    const auto now = timer_time();
    for (auto& slot : slots_) slot.timer.restart(slot.cadence_of(slot.hook), global_step(), now);
    call_each(&hook_slot::after_create_session);
    cross_boundary();
  }

  void renew_coordinator() {
    wake_on_stop_.reset();
    coordinator_ = &coordinators_.emplace_front(hookline::coordinator::closes_later{});
    stopped_coordinator_ = false;
    wake_on_stop_.emplace(coordinator_->stop_token(), [this] { wake(); });
  }

  [[nodiscard]] bool may_recover_from(const std::exception_ptr& thrown) {
    if (!has_begun_ || !holds<recoverable_error>(thrown) || requested_stop_ != stop_reason::none) return false;
    if (coordinator_->should_stop() && !stopped_coordinator_ && !coordinator_->requested_exception()) return false;
    if (!can_start_again()) {
      log_warning("cannot recover: there is no checkpoint, and no `initialise` option");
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
    log_warning("recovering (attempt {} of {}) after step {}: {}", attempts_,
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
    if (coordinator_ == nullptr || std::exchange(stopped_coordinator_, true)) return;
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
    if (replicas_ != nullptr) keep_first_error(first, [&] { replicas_->close(first); });
    alarm_.reset();
    stopping_ = true;
    phase_ = phase::closed;
    wake();
  }

  /// Errors after the first are logged.
  static void keep_first_error(std::exception_ptr& first, function_ref<void()> work) noexcept {
    try {
      work();
    } catch (...) {
      if (!first) first = std::current_exception();
      const auto message = message_of(std::current_exception());
      if (message != message_of(first)) log_error("{}", message);
    }
  }

  static void log_any_error(function_ref<void()> work) noexcept {
    std::exception_ptr thrown;
    keep_first_error(thrown, work);
    if (thrown) log_error("{}", message_of(thrown));
  }

  [[nodiscard]] run_result result() const { return {reason(), global_step(), signal_, failure_message_}; }

  std::optional<std::stop_callback<std::function<void()>>> wake_on_stop_;
  bool has_begun_ = false;  ///< Until every `begin` has run, a saver may be missing, so nothing is retried.
  std::int64_t attempts_ = 0;
  std::int64_t furthest_failure_ = -1;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace hookline::detail
