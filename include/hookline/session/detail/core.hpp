#pragma once

#include <hookline/session/detail/hook_list.hpp>
#include <hookline/session/detail/input_tracker.hpp>
#include <hookline/session/detail/lone_consensus.hpp>
#include <hookline/session/detail/retry_policy.hpp>
#include <hookline/session/detail/run_checkpoints.hpp>
#include <hookline/session/detail/saved_state.hpp>
#include <hookline/session/detail/scheduler.hpp>
#include <hookline/session/detail/thread_keeper.hpp>
#include <hookline/session/options.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/session/session_writer.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <forward_list>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// All of a session that does not depend on its types: it opens a run, crosses its boundaries, recovers and finishes.
/// The parts do the work, and this decides its order.
class core {
 public:
  core(session_options&& given, std::unique_ptr<any_writer> summaries);
  core(const core&) = delete;
  ~core();

  /// Calls each `begin`, restores or starts afresh, and crosses the first boundary. `session` is what hooks are given.
  void open(state_ref model, std::span<const hook_slot> slots, void* session);

  /// Does what is due after the global step, and prepares the next one. It may be called again at the same step.
  void cross_boundary();

  /// Crosses the boundary that a step has reached. After `run`, in a loop that asks `should_stop`, a save waits for
  /// that call, since the rest of the loop's body belongs to the step.
  void cross_boundary_after_step();

  /// Called in a catch block. It returns if the run can go on, or has come to the end of its input. Otherwise it ends
  /// the session and throws.
  void handle_error();

  /// Makes the final save, calls every `end`, and lets go of the files and the threads. All of these run, and the first
  /// error is thrown.
  run_result finish();

  /// Finishes for a destructor, and logs any error. A session that an exception is leaving saves nothing more.
  void finish_quietly() noexcept;

  // What the loop needs besides.

  [[nodiscard]] bool is_ready() const noexcept { return phase_ == phase::ready; }
  [[nodiscard]] bool is_busy() const noexcept { return phase_ >= phase::in_step; }
  [[nodiscard]] bool is_halted() const noexcept { return is_halted_; }
  void enter_step() noexcept { phase_ = phase::in_step; }
  void leave_step() noexcept { phase_ = phase::ready; }

  /// Goes up whenever the state is replaced, so that an input knows to seek.
  [[nodiscard]] std::int64_t starts() const noexcept { return starts_; }

  /// Says that `train` has the loop from here on, so that no code of the user's runs between two steps.
  void begin_training();

  /// What `should_stop` does once the horizon has been lowered.
  [[nodiscard]] bool look_for_stop();

  /// Calls `before_run` on the armed hooks from one place up to another.
  void before_run_if_armed(std::size_t first, std::size_t last);

  /// What `run` does if the session is not ready: it makes a save that is waiting, or refuses.
  void prepare_to_run();

  [[noreturn]] void refuse_to_run() const;

  // A step is open from `begin_step` to `end_step`, while a framework's loop takes it.

  [[nodiscard]] bool has_open_step() const noexcept { return phase_ == phase::step_open; }
  void hold_step_open() noexcept { phase_ = phase::step_open; }
  void require_open_step(std::string_view call) const;

  /// Takes the step back from the framework, which has finished it.
  void take_open_step(std::string_view call);

  void cancel_open_step(const std::exception_ptr& why);

  /// Holds the open step, whose type only the session knows.
  std::shared_ptr<void> open_step_memory;

  /// The feeds of a step whose update needs more gradients, or null. There is no boundary until that step is complete.
  std::shared_ptr<void> unfinished_step;

  bool has_checked_read_only = false;

  // What hooks ask for. session_control has the contracts.

  [[nodiscard]] bool was_restored() const noexcept { return was_restored_; }
  [[nodiscard]] bool repeats_earlier_steps() const noexcept {
    return was_restored_ && !is_branch_ && !may_differ_ && !input.has_changed();
  }
  void expect_difference() noexcept { may_differ_ = true; }
  [[nodiscard]] consensus& replicas() const noexcept { return *consensus_; }

  void join(consensus& replicas);

  void save_with(std::shared_ptr<checkpointer> given);

  session_writer& add_writer(std::unique_ptr<any_writer> summaries);

  [[nodiscard]] bool is_branch() const noexcept { return is_branch_; }
  void allow_scored_saves() noexcept { allows_scored_saves_ = true; }
  void fills(state_ref member);

  void save_ahead();
  [[nodiscard]] bool can_postpone() const noexcept;
  void postpone();
  void sum_over_replicas(std::span<double> numbers);

  [[nodiscard]] bool is_finishing() const noexcept { return is_finishing_; }
  [[nodiscard]] bool was_cut_short() const noexcept { return was_cut_short_; }
  void on_finish(std::function<void()> work, std::function<bool()> is_needed);

  input_origin follow_input(const input_order& order);

  void request_save() noexcept;

  void request_save(score merit);

  void after_boundary(std::function<void()> work);

  void on_close(std::function<void()> work);

  void catch_up();

  run_status status;
  scheduler schedule;
  session_options options;
  session_writer writer;
  hook_list hooks;
  saved_state saved;
  thread_keeper threads;
  input_tracker input;
  run_checkpoints checkpoints;

 private:
  enum class phase : std::uint8_t {
    ready,
    setting_up,
    before_save,
    halted,
    closed,
    // The session is busy in the rest.
    in_step,
    step_open,    ///< From `begin_step` on.
    step_ending,  ///< From `end_step` to its boundary.
    at_boundary,
  };

  /// What `on_finish` was given, and by which hook.
  struct finisher {
    std::size_t place;
    std::function<void()> work;
    std::function<bool()> is_needed;
  };

  static constexpr std::string_view finish_line = "on_finish\n";

  /// Ends the stretch between the session's constructor and its loop.
  void end_setup(bool are_draws_setup);

  /// Is called just before the launch's first step.
  void begin_steps() noexcept;

  /// Starts the run, or starts it again after a failure.
  void start(bool replaces_live_state);

  void restore_or_initialise(bool replaces_live_state);

  /// Restores the newest checkpoint, or else initialises the state.
  [[nodiscard]] consensus::origin find_origin(bool replaces_live_state);

  /// What a consensus is given.
  [[nodiscard]] local_run parts_for_consensus();

  /// Says where the run starts, and where it saves.
  void log_start() const;

  /// The two halves of a boundary.
  void call_due_hooks();
  void complete_boundary();

  /// Serves the requests to save and the deferred work, and any that those make in turn. Hooks hear of a boundary's
  /// first save only: a later one adds scores, and `after_save` could otherwise ask for those without end.
  void drain_requests();

  /// Asks the consensus, and returns whether a save was begun here.
  bool save_if_agreed(bool tells_hooks);

  /// Saves with what the other replicas last handed over. It returns false on a replica that has no saver, and if a
  /// hook has just failed the run.
  bool save(std::vector<score> scores, bool is_extra, seconds time_spent = {});

  /// Whether every replica has finished, and some have work that `on_finish` was given.
  [[nodiscard]] bool agree_to_finish();

  void call_finishers();

  /// Makes the final save while a NaN that it finds can still be rolled back from.
  void save_before_halting();

  /// A stop that came only from the coordinator leaves `run` allowed, as it does in TensorFlow.
  void halt();

  /// A NaN that a save finds behind the step is of an earlier step than this error, so it takes the error's place.
  [[nodiscard]] std::exception_ptr earliest_error(const std::exception_ptr& thrown);

  [[nodiscard]] bool may_recover_from(const std::exception_ptr& thrown);

  void recover_from(const std::exception_ptr& thrown);

  /// Throws if the state may be part way through a step that a framework is taking.
  void refuse_open_step() const;

  void note_failure(const std::exception_ptr& thrown);

  /// Lets go of the pending save, the directory's lock, the event files and the threads.
  void release(std::exception_ptr& first) noexcept;

  void rethrow_background_errors();

  void wake_unless_at_boundary() noexcept;

  void require_beginning(std::string_view call) const;

  /// Whether this is a replica that takes its state and its timing from the chief.
  [[nodiscard]] bool follows_chief() const noexcept;
  [[nodiscard]] bool has_had_checkpoint() const noexcept;
  [[nodiscard]] bool can_save() const;

  /// A line for each thing that a run which resumed from a save made now would still have to do at this step.
  [[nodiscard]] std::string pending_work() const;

  phase phase_ = phase::at_boundary;
  bool is_halted_ = false;
  bool has_begun_ = false;  ///< Until every `begin` has run, a saver may be missing, so nothing is retried.
  bool was_restored_ = false;
  bool is_branch_ = false;
  bool is_loop_headed_ = false;  ///< Whether `should_stop` has been asked between steps.
  bool has_begun_steps_ = false;
  bool is_training_ = false;
  bool awaits_loop_body_ = false;  ///< Whether the user's own loop may still change the state for this step.
  bool is_postponed_ = false;
  bool is_finishing_ = false;
  bool allows_scored_saves_ = false;
  bool may_differ_ = false;
  bool was_cut_short_ = false;
  std::int64_t first_step_ = 0;                ///< Of the last start.
  std::optional<std::int64_t> unfinished_at_;  ///< The step whose finishers have yet to complete for the first time.
  std::int64_t starts_ = 0;
  int exceptions_at_start_ = std::uncaught_exceptions();
  retry_policy retries_;

  lone_consensus alone_;
  consensus* consensus_ = &alone_;
  std::optional<std::size_t> saver_;  ///< The place of the hook that called `save_with`.
  std::forward_list<session_writer> added_writers_;
  std::vector<session_writer*> writers_;  ///< The session's own, and then those that hooks added.

  std::vector<std::function<void()>> deferred_;
  std::vector<finisher> finishers_;
  std::vector<std::function<void()>> closers_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/core.ipp>
#endif
