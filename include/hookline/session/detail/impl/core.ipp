#pragma once

// Opening a run, and finishing it. The folder `core` has what lies between.

#include <hookline/session/detail/core.hpp>
#include <hookline/session/detail/error_handling.hpp>
#include <hookline/session/detail/impl/core/errors.ipp>
#include <hookline/session/detail/impl/core/requests.ipp>
#include <hookline/session/detail/impl/core/saving.ipp>
#include <hookline/session/detail/impl/core/steps.ipp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE core::core(session_options&& given, std::unique_ptr<any_writer> summaries)
    : schedule{*given.clock, status},
      options{std::move(given)},
      writer{std::move(summaries), options.is_chief, status},
      hooks{schedule},
      threads{status},
      input{saved.input, status, schedule, options.is_chief},
      checkpoints{saved, status, options},
      retries_{options.recovery},
      writers_{&writer} {
  alone_.join(parts_for_consensus());
}

HOOKLINE_INLINE core::~core() = default;

HOOKLINE_INLINE void core::open(state_ref model, std::span<const hook_slot> slots, void* session) {
  try {
    hooks.assign(slots, session);
    for (const auto& slot : slots) schedule.add(slot.schedule);
    saved.gather(model, slots);
    hooks.call_each<callback::begin>();
    if (allows_scored_saves_ && !saver_) checkpoints.save_only_scored();
    has_begun_ = true;
    if (consensus_->id().count > 1) saved.add_own_input_position();
    start(false);
    log_start();
  } catch (...) {
    handle_error();
  }
  saved.setup.begin(model);
}

HOOKLINE_INLINE void core::start(bool replaces_live_state) {
  restore_or_initialise(replaces_live_state);
  saved.setup.recover(saved.model());
  input.start(*consensus_, was_restored_);
  schedule.restart();
  hooks.set_pending(saved.pending_hooks);
  first_step_ = status.global_step();
  was_cut_short_ = !saved.pending_hooks.empty();
  unfinished_at_ = saved.pending_hooks.ends_with(finish_line) ? std::optional{first_step_} : std::nullopt;
  awaits_loop_body_ = false;
  hooks.call_each<callback::after_create_session>();
  cross_boundary();
}

HOOKLINE_INLINE void core::restore_or_initialise(bool replaces_live_state) {
  if (replaces_live_state) saved.reset_all_but_model();
  const auto own = follows_chief() ? consensus::origin{} : find_origin(replaces_live_state);
  const auto origin = consensus_->share_start(own, replaces_live_state);
  was_restored_ = !origin.checkpoint.empty();
  is_branch_ = origin.is_branch;
  status.set_global_step(origin.step);
  checkpoints.start();
  if (origin.had_other_replicas) {
    may_differ_ = true;
    saved.start_new_streams(origin.step);
  }
  ++starts_;
  const bool saves = checkpoints.files().is_open();
  session_writer::begin_all(writers_, {saves ? checkpoints.files().directory() : options.checkpoint_dir, saves,
                                       was_restored_ && !is_branch_});
  for (auto* summaries : writers_) summaries->start_at(origin.step + 1);
}

HOOKLINE_INLINE consensus::origin core::find_origin(bool replaces_live_state) {
  const auto& directory = options.checkpoint_dir;
  if (!options.is_chief && !directory.empty()) checkpoints.wait_for(0);
  const bool needs_checkpoint = has_had_checkpoint() && !options.initialise;
  if (const auto found = checkpoints.restore(consensus_->id(), replaces_live_state)) {
    may_differ_ |= !found->edits.empty() || !found->changed_settings.empty() || !found->skipped_hooks.empty();
    for (const auto& part : found->fresh_parts) may_differ_ |= part.starts_with("hookline/hooks/");
    return {found->step, found->path, checkpoints.files().is_open() && !checkpoints.files().saved_step(),
            found->metadata.replicas != consensus_->id().count};
  }
  if (needs_checkpoint) fail("cannot recover: '{}' no longer holds a checkpoint", path_text(directory));
  was_restored_ = false;
  status.set_global_step(options.initial_step.at_least(0, "initial_step"));
  if (options.initialise) options.initialise();
  return {status.global_step(), {}};
}

HOOKLINE_INLINE void core::log_start() const {
  if (!options.is_chief || !options.logs_start) return;
  const auto step = status.global_step();
  if (was_restored_ && is_halted_ && status.result().finished()) {
    log_info("the run has already finished at step {}{}, and {}", step, input.unfinished_epoch(),
             checkpoints.describe());
  } else {
    log_info("the run {} at step {}, and {}", was_restored_ ? "goes on" : "starts afresh", step,
             checkpoints.describe());
  }
}

HOOKLINE_INLINE local_run core::parts_for_consensus() {
  const auto hear = [this](reported_metrics metrics) {
    // An unbroken, longer run would not have this evaluation, so no checkpoint may remember it.
    if (is_finishing_ && checkpoints.files().is_open()) saved.freeze_hooks();
    hooks.call_each<callback::after_evaluation>(metrics);
  };
  return {status, options, saved.parts(), hear};
}

HOOKLINE_INLINE bool core::follows_chief() const noexcept { return consensus_->id().rank != 0; }

HOOKLINE_INLINE run_result core::finish() {
  refuse_open_step();
  if (is_busy()) fail("a session cannot be closed from its own step or hooks; use request_stop");
  if (phase_ == phase::closed) return status.result();
  end_setup(false);
  if (!status.is_stop_final()) status.request_stop();
  unfinished_step.reset();
  halt();
  phase_ = phase::at_boundary;
  try {
    consensus_->leave();
    checkpoints.prepare_final_save();
    status.result().finished() ? status.set_wants_save(true) : status.request_extra_save();
    is_finishing_ = agree_to_finish();
    drain_requests();
    checkpoints.finish_copy();
    if (is_finishing_) call_finishers();
    checkpoints.files().finish();
  } catch (...) {
    note_failure(std::current_exception());  // Ahead of handle_error, so that nothing is retried.
    handle_error();
  }
  if (is_sound(status.reason()) && !status.result().finished()) checkpoints.log_interruption();
  std::exception_ptr first;
  for (std::size_t place = 0; place < hooks.size() && is_sound(status.reason()); ++place) {
    keep_first_error(first, [&] { hooks.call<callback::end>(place); });
  }
  release(first);
  if (!first) return status.result();
  note_failure(first);
  std::rethrow_exception(first);
}

HOOKLINE_INLINE bool core::agree_to_finish() {
  std::erase_if(finishers_, [this](const finisher& one) {
    const hook_list::call_scope running{hooks, one.place};
    return one.is_needed && !one.is_needed();
  });
  std::array counts{status.result().finished() ? 0.0 : 1.0, static_cast<double>(finishers_.size())};
  consensus_->sum(counts);
  const auto [unfinished, finishers] = counts;
  const bool has_work = unfinished == 0 && finishers > 0;
  if (has_work && status.global_step() != first_step_) unfinished_at_ = status.global_step();
  if (unfinished == 0 && !has_work) unfinished_at_.reset();
  return has_work;
}

HOOKLINE_INLINE void core::call_finishers() {
  for (const auto& one : std::exchange(finishers_, {})) {
    const hook_list::call_scope running{hooks, one.place};
    one.work();
  }
  unfinished_at_.reset();
  status.set_wants_save(true);
  drain_requests();
}

HOOKLINE_INLINE void core::finish_quietly() noexcept {
  if (phase_ == phase::closed) return;
  if (std::uncaught_exceptions() == exceptions_at_start_) log_any_error([this] { finish(); });
  if (phase_ == phase::closed) return;
  open_step_memory.reset();
  auto in_flight = std::make_exception_ptr(
      error{has_open_step() ? "the session ended in the middle of a step" : "an exception left the session's scope"});
  note_failure(in_flight);
  release(in_flight);
}

HOOKLINE_INLINE void core::release(std::exception_ptr& first) noexcept {
  schedule.close();
  keep_first_error(first, [this] { checkpoints.files().close(); });
  for (auto* summaries : writers_) keep_first_error(first, [&] { summaries->close(); });
  keep_first_error(first, [this] { threads.stop(options.stop_grace_period); });
  for (const auto& work : std::exchange(closers_, {})) keep_first_error(first, work);
  keep_first_error(first, [&] { consensus_->close(first); });
  is_halted_ = true;
  phase_ = phase::closed;
  status.wake();
}

}  // namespace hookline::detail
