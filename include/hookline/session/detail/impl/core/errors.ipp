#pragma once

// Errors, and recovering from them.

#include <hookline/session/detail/core.hpp>
#include <hookline/session/detail/error_handling.hpp>
#include <hookline/support/log.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>

namespace hookline::detail {

HOOKLINE_INLINE void core::handle_error() {
  phase_ = phase::at_boundary;
  unfinished_step.reset();
  status.batch = {.is_read_by_train = status.batch.is_read_by_train};
  for (auto thrown = earliest_error(std::current_exception());;) {
    thrown = consensus_->share_error(thrown);
    if (holds<end_of_input>(thrown) && starts_ > 0) {
      if (!holds<run_stopped>(thrown)) status.request_stop(stop_reason::end_of_input);
      try {
        save_before_halting();
        return halt();
      } catch (...) {
        thrown = std::current_exception();
      }
    }
    const bool will_recover = consensus_->agree_to_recover(may_recover_from(thrown));
    if (!will_recover) {
      thrown = failure{thrown}.cause();
      note_failure(thrown);
    }
    const failure what{thrown};
    for (std::size_t place = 0; place < hooks.size(); ++place) {
      log_any_error([&] { hooks.call<callback::on_error>(place, what); });
    }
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

HOOKLINE_INLINE std::exception_ptr core::earliest_error(const std::exception_ptr& thrown) {
  try {
    checkpoints.finish_copy();
    return thrown;
  } catch (...) {
    const bool is_no_news = holds<non_finite_error>(failure{thrown}.cause()) || holds<end_of_input>(thrown);
    if (!is_no_news) log_error("{}", message_of(thrown));
    return std::current_exception();
  }
}

HOOKLINE_INLINE bool core::may_recover_from(const std::exception_ptr& thrown) {
  if (!has_begun_ || !holds<recoverable_error>(thrown) || status.is_stop_final()) return false;
  if (status.is_stopping() && !threads.current().requested_exception()) return false;
  if (!options.initialise && !has_had_checkpoint() && !follows_chief()) {
    log_warning("cannot recover: there is no checkpoint, and no `initialise` option");
    return false;
  }
  return retries_.try_again(status.global_step());
}

HOOKLINE_INLINE void core::recover_from(const std::exception_ptr& thrown) {
  schedule.disarm();
  deferred_.clear();
  try {
    threads.stop(options.stop_grace_period);
  } catch (const recoverable_error&) {  // NOLINT(bugprone-empty-catch): it is the one in hand, or is cured with it.
  }
  checkpoints.files().wait();
  log_warning("recovering (attempt {} of {}) after step {}: {}", retries_.attempts(),
              std::int64_t{options.recovery.max_attempts}, status.global_step(), message_of(thrown));
  retries_.back_off(*options.clock, status);
  if (status.is_stopping()) std::rethrow_exception(thrown);
  if (holds<rollback>(thrown)) {
    checkpoints.roll_back_from(failed_step(failure{thrown}.cause(), status.global_step() + 1));
    may_differ_ = true;
  }
  threads.renew();
  start(true);
  checkpoints.files().begin_steps();
}

HOOKLINE_INLINE void core::note_failure(const std::exception_ptr& thrown) {
  status.fail(message_of(thrown), holds<non_finite_error>(thrown) ? stop_reason::non_finite : stop_reason::error);
}

HOOKLINE_INLINE void core::rethrow_background_errors() {
  checkpoints.rethrow_failure();
  threads.rethrow_recoverable();
}

HOOKLINE_INLINE bool core::has_had_checkpoint() const noexcept {
  return was_restored_ || checkpoints.files().saved_step();
}

}  // namespace hookline::detail
