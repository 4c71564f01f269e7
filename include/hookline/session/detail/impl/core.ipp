#pragma once

#include <hookline/session/detail/core.hpp>
#include <hookline/session/detail/error_handling.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  if (saved.setup.begin(model) && is_ready()) phase_ = phase::setting_up;
}

HOOKLINE_INLINE void core::end_setup(bool are_draws_setup) {
  if (phase_ == phase::setting_up) phase_ = phase::ready;
  saved.setup.end(saved.model(), are_draws_setup);
}

HOOKLINE_INLINE void core::cross_boundary() {
  call_due_hooks();
  complete_boundary();
}

HOOKLINE_INLINE void core::cross_boundary_after_step() {
  const bool has_loop_body = !is_training_ && phase_ != phase::step_ending;
  awaits_loop_body_ = has_loop_body;
  call_due_hooks();
  // Replicas must all wait or all go on, and none knows what the others want.
  if (!has_loop_body || !is_loop_headed_ ||
      (!status.wants_save() && !status.is_stop_final() && consensus_->id().count == 1))
    return complete_boundary();
  phase_ = phase::before_save;
  status.wake();
}

HOOKLINE_INLINE void core::call_due_hooks() {
  phase_ = phase::at_boundary;
  schedule.begin_boundary();
  rethrow_background_errors();
  schedule.for_each_due([this](std::size_t place) { hooks.add_pending(place); });
  while (const auto place = hooks.first_pending()) {
    if (schedule.reports(*place) && !consensus_->is_meeting()) return status.request_meeting();
    if (is_sound(status.reason())) hooks.call<callback::between_runs>(*place);
    if (std::exchange(is_postponed_, false)) return;
    hooks.drop_first_pending();
  }
}

HOOKLINE_INLINE void core::complete_boundary() {
  drain_requests();
  if (consensus_->has_stopped()) {
    // The stop may be a thread's recoverable error, reported while the hooks ran.
    if (!status.is_stop_final()) rethrow_background_errors();
    save_before_halting();
    return halt();
  }
  schedule.arm();
  if (!is_loop_headed_) status.horizon().flag();  // So that the first `should_stop` is noticed.
  phase_ = phase::ready;
}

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

HOOKLINE_INLINE void core::begin_training() {
  if (is_busy()) refuse_to_run();
  is_training_ = true;
}

HOOKLINE_INLINE bool core::look_for_stop() {
  if (is_busy()) return status.is_stopping();
  if (unfinished_step) return false;
  awaits_loop_body_ = false;
  const bool is_first = !std::exchange(is_loop_headed_, true);
  if (is_first) end_setup(true);
  if (is_halted_ && phase_ != phase::before_save) return true;
  try {
    if (is_first) checkpoints.files().begin_steps(saved.model());
    cross_boundary();
  } catch (...) {
    handle_error();
  }
  return is_halted_;
}

HOOKLINE_INLINE void core::before_run_if_armed(std::size_t first, std::size_t last) {
  if (unfinished_step) return;
  for (auto place = first; place < last; ++place) {
    if (schedule.is_armed(place)) hooks.call<callback::before_run>(place, this);
  }
}

HOOKLINE_INLINE void core::prepare_to_run() {
  end_setup(false);  // A loop that does not ask `should_stop` may draw for each step ahead of its `run`.
  if (phase_ == phase::before_save) static_cast<void>(look_for_stop());
  if (!is_ready()) refuse_to_run();
}

HOOKLINE_INLINE void core::refuse_to_run() const {
  if (has_open_step()) fail("step {} is still open; call end_step before another begins", status.global_step() + 1);
  if (is_busy()) fail("a step or a hook cannot run another step of its own session");
  fail("a step was begun after the session stopped ({}); ask should_stop first", name_of(status.reason()));
}

HOOKLINE_INLINE void core::require_open_step(std::string_view call) const {
  if (!has_open_step()) fail("{} was called with no step open; call begin_step first", call);
}

HOOKLINE_INLINE void core::take_open_step(std::string_view call) {
  require_open_step(call);
  phase_ = phase::step_ending;
}

HOOKLINE_INLINE void core::cancel_open_step(const std::exception_ptr& why) {
  take_open_step("cancel_step");
  try {
    std::rethrow_exception(why ? why : std::make_exception_ptr(end_of_input{}));
  } catch (...) {
    handle_error();
  }
}

HOOKLINE_INLINE void core::refuse_open_step() const {
  if (!has_open_step()) return;
  fail("step {} was begun and not ended, so the state cannot be saved; call end_step, or cancel_step if it never ran",
       status.global_step() + 1);
}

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

HOOKLINE_INLINE void core::save_ahead() {
  if (!can_postpone()) return;
  const bool is_due = status.wants_save() || (saver_ && hooks.is_pending(*saver_));
  std::array votes{is_due && can_save() && !hooks.any_has<callback::after_save>() ? 1.0 : 0.0};
  consensus_->sum(votes);
  if (votes[0] == 0) return;
  const auto began = steady_now();
  hooks.call_each<callback::before_save>();
  checkpoints.others_state = consensus_->gather_own_state();
  save({}, true, steady_now() - began);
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

HOOKLINE_INLINE local_run core::parts_for_consensus() {
  const auto hear = [this](reported_metrics metrics) {
    // An unbroken, longer run would not have this evaluation, so no checkpoint may remember it.
    if (is_finishing_ && checkpoints.files().is_open()) saved.freeze_hooks();
    hooks.call_each<callback::after_evaluation>(metrics);
  };
  return {status, options, saved.parts(), hear};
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

HOOKLINE_INLINE void core::drain_requests() {
  bool has_saved = false;
  const bool sits_out = consensus_->is_sitting_out();
  do {
    has_saved = save_if_agreed(true);
  } while (consensus_->is_sitting_out());
  if (sits_out) schedule.recount_steps();
  schedule.stop_tracing();

  for (bool saved_again = true; saved_again || !deferred_.empty(); has_saved |= saved_again) {
    for (const auto& work : std::exchange(deferred_, {})) work();
    if (consensus_->id().count == 1) {
      saved_again = status.wants_save() && save_if_agreed(!has_saved);
    } else {
      // Replicas can save only where all of them meet, but the chief alone can add a score to what they have saved.
      saved_again = has_saved && !checkpoints.scores.empty() && save(std::exchange(checkpoints.scores, {}), false);
      if (saved_again) status.set_wants_save(false);
    }
  }
  for (const auto& late : std::exchange(checkpoints.scores, {})) {
    if (!checkpoints.files().is_open()) break;
    log_warning(
        "step {} gets no checkpoint for its score '{}', since the replicas did not meet there; give a score "
        "from a hook that is due on that step",
        status.global_step(), late.name);
  }
}

HOOKLINE_INLINE bool core::save_if_agreed(bool tells_hooks) {
  const bool wanted_save = status.wants_save();
  const auto decided = consensus_->decide(can_save());
  if (decided == consensus::decision::postponed) return false;
  const bool saves = decided == consensus::decision::save;
  const auto began = saves ? steady_now() : seconds{0};
  if (saves && tells_hooks) hooks.call_each<callback::before_save>();
  const bool is_extra = status.is_save_extra();
  if (saves || wanted_save) status.clear_save_requests();
  auto scores = std::exchange(checkpoints.scores, {});
  if (!saves) return false;
  checkpoints.others_state = consensus_->gather_own_state();
  const bool has_saved = save(std::move(scores), is_extra, steady_now() - began);
  if (has_saved && tells_hooks) hooks.call_each<callback::after_save>();
  consensus_->end_save();
  if (follows_chief() && !checkpoints.scores.empty()) status.set_wants_save(false);  // The chief adds those by itself.
  return has_saved;
}

HOOKLINE_INLINE bool core::save(std::vector<score> scores, bool is_extra, seconds time_spent) {
  if (!checkpoints.files().is_open() || !is_sound(status.reason())) return false;
  const trace_zone zone{schedule.zones(), "checkpoint"};
  // A resume does not repeat the steps before its checkpoint, so their summaries must be on disk first.
  const auto sync_summaries = [this] {
    for (auto* summaries : writers_) summaries->sync();
  };
  const auto log_checkpoint = [this, step = status.global_step()](const std::filesystem::path& path) {
    writer.log_checkpoint(path_text(path), step);
  };
  checkpoints.begin_save({.scores = std::move(scores),
                          .before_publish = sync_summaries,
                          .after_publish = log_checkpoint,
                          .replica = consensus_->id(),
                          .is_extra = is_extra && saver_ && schedule.counts_steps(*saver_),
                          .time_spent = time_spent},
                         pending_work());
  if (!hooks.any_has<callback::after_save>()) return true;
  checkpoints.finish_copy();
  checkpoints.files().wait();
  return true;
}

HOOKLINE_INLINE void core::save_before_halting() {
  const auto why = status.reason();
  const bool would_come_again = why == stop_reason::step_limit || why == stop_reason::end_of_input;
  if (!checkpoints.allows_rollbacks || !would_come_again || awaits_loop_body_ || consensus_->id().count > 1) return;
  try {
    status.set_wants_save(true);
    drain_requests();
    checkpoints.finish_copy();
  } catch (const rollback&) {
    status.withdraw_stop(why);
    throw;
  }
}

HOOKLINE_INLINE void core::halt() {
  status.is_stop_final() ? schedule.disarm() : schedule.arm();  // After the coordinator's stop, `run` may still step.
  is_halted_ = true;
  phase_ = status.is_stop_final() ? phase::halted : phase::ready;
  threads.current().close_queues();
  status.wake();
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
}

HOOKLINE_INLINE void core::note_failure(const std::exception_ptr& thrown) {
  status.fail(message_of(thrown), holds<non_finite_error>(thrown) ? stop_reason::non_finite : stop_reason::error);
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

HOOKLINE_INLINE void core::rethrow_background_errors() {
  checkpoints.rethrow_failure();
  threads.rethrow_recoverable();
}

HOOKLINE_INLINE void core::wake_unless_at_boundary() noexcept {
  if (phase_ != phase::at_boundary) status.wake();
}

HOOKLINE_INLINE void core::require_beginning(std::string_view call) const {
  if (has_begun_) fail("session.{} must be called in a hook's begin", call);
}

HOOKLINE_INLINE bool core::follows_chief() const noexcept { return consensus_->id().rank != 0; }

HOOKLINE_INLINE bool core::has_had_checkpoint() const noexcept {
  return was_restored_ || checkpoints.files().saved_step();
}

HOOKLINE_INLINE bool core::can_save() const { return checkpoints.can_save(pending_work()); }

HOOKLINE_INLINE std::string core::pending_work() const {
  return hooks.pending_names().append(unfinished_at_ == status.global_step() ? finish_line : "");
}

}  // namespace hookline::detail
