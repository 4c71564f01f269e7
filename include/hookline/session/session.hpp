#pragma once

#include <hookline/session/checkpointer.hpp>
#include <hookline/session/detail/core.hpp>
#include <hookline/summary/null_writer.hpp>
#include <hookline/summary/recorder.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// What a hook can ask of its session, whatever the state and the writer. It belongs to the training thread, except
/// where a function says otherwise.
class session_control {
 public:
  session_control(const session_control&) = delete;

  // Facts about the run.

  /// The number of steps finished. Any thread may ask.
  [[nodiscard]] std::int64_t global_step() const noexcept { return core_->status.global_step(); }

  /// The options that the session was given. A saver fills in an empty `checkpoint_dir`.
  [[nodiscard]] const session_options& options() const noexcept { return core_->options; }

  /// Whether this is the process or the replica that writes checkpoints and summaries.
  [[nodiscard]] bool is_chief() const noexcept { return core_->options.is_chief; }

  /// The clock that cadences go by.
  [[nodiscard]] hookline::clock& clock() const noexcept { return *core_->options.clock; }

  /// The coordinator of the run's threads. Each recovery makes a new one.
  [[nodiscard]] hookline::coordinator& coordinator() const noexcept;

  /// Whether the state came from a checkpoint, at the start or at the last recovery.
  [[nodiscard]] bool was_restored() const noexcept;

  /// Whether that checkpoint was another run's, so that this run goes on from it in a directory of its own.
  [[nodiscard]] bool is_branch() const noexcept;

  /// Whether that checkpoint was saved before its step's work was done, as during an evaluation.
  [[nodiscard]] bool was_cut_short() const noexcept;

  /// Whether this launch should repeat the steps that an earlier one took after its checkpoint. That is so when it has
  /// resumed from its own directory, and nothing has called `expect_difference` since.
  [[nodiscard]] bool repeats_earlier_steps() const noexcept;

  /// Says that this launch may rightly differ from an earlier one, as after an edit or with input that cannot seek.
  void expect_difference() noexcept;

  /// Everything that a checkpoint holds: the model, the session's own entries and the hooks' state.
  [[nodiscard]] const state_parts& saved_state() const noexcept;

  /// The earliest step at which some hook has said that it will stop the run.
  [[nodiscard]] std::optional<std::int64_t> last_step() const noexcept;

  /// Why the run is ending, or `none`.
  [[nodiscard]] stop_reason reason() const noexcept;

  /// Whether the run is ending, for any reason.
  [[nodiscard]] bool stop_requested() const noexcept;

  /// Whether the run has made its final save, and is doing what `on_finish` was given.
  [[nodiscard]] bool is_finishing() const noexcept;

  // Stopping.

  /// Tells other hooks that the caller will stop the run at this step. It stops nothing itself.
  void announce_last_step(std::int64_t step) noexcept;

  /// Ends the run at the next boundary. Any thread may call it, and so may a signal handler.
  void request_stop(stop_reason why = stop_reason::requested) noexcept;

  /// Ends the run at the next boundary, with the exit code of this signal. It is safe in a signal handler.
  void interrupt(int signal) noexcept;

  /// Logs the message, and ends the run at the next boundary. Nothing more is saved, and the exit code is 1. The later
  /// hooks still see the step, and no `end` is called.
  void fail(std::string_view message, stop_reason why = stop_reason::error);

  // Being called again.

  /// Makes the calling hook due at this step as well as on its cadence, in place of the last such request.
  /// A recovery forgets it, so ask in `after_create_session`.
  void wake_at(std::int64_t step) noexcept;

  /// Makes the calling hook due at this time on `clock()`, in the same way.
  void wake_at(seconds time) noexcept;

  /// Makes the calling hook due on the first step of a fresh run, unless its usual cadence is `never`.
  void wake_at_first_step(const cadence& usual) noexcept;

  /// Runs `work` once at this boundary, after every hook and the save.
  void after_boundary(std::function<void()> work);

  /// Runs `work` if the run finishes, after the final save and before any `end`. It may report metrics and request a
  /// save with a score, but nothing that hooks learn from such a report is saved. Call it in `begin`. The work costs
  /// a second save, so it is left out if `is_needed` says no.
  void on_finish(std::function<void()> work, std::function<bool()> is_needed = {});

  /// Runs `work` as the very last thing, however the run ends. It is the place to let go of what `begin` took.
  void on_close(std::function<void()> work);

  // Saving and restoring.

  /// Has the session resume from this checkpointer, and save with it at a fresh start, on request and at the end. Call
  /// it in `begin`. A worker only restores from its directory.
  void save_with(std::shared_ptr<checkpointer> checkpoints);

  /// Saves at this boundary or the next, after every hook has run. It does nothing in a session that has no saver.
  void request_save() noexcept;

  /// Saves in the same way, and keeps that checkpoint for as long as it is among the best by this score.
  void request_save(score merit);

  /// Saves at the next boundary on an outside request, such as a signal. A roll-back never goes back to such a
  /// checkpoint, so it does not change the course of the run. Any thread may call it, and so may a signal handler.
  void request_extra_save() noexcept;

  /// What this launch's last save has cost, which is zero before the first. There is nothing while one is under way.
  [[nodiscard]] std::optional<save_cost> last_save_cost() const;

  /// Has the session keep the checkpoints that a `rollback` may need, and roll back when a save finds a NaN in the
  /// state.
  void allow_rollbacks() noexcept;

  /// Has a session with no saver still save the checkpoints that have a score, to its `checkpoint_dir`. Call it in
  /// `begin`.
  void allow_scored_saves() noexcept;

  /// Says, for the run's result, that the calling hook has given the model this step's weights.
  void announce_weights(std::int64_t step) noexcept;

  /// Says that the calling hook fills this member of the model, so that a relaunch may add or remove the two together.
  /// Call it in `begin`.
  void fills(state_ref member);

  /// Blocks until `checkpoint_dir` has a checkpoint of this step or a later one. It returns false if a stop comes
  /// first, and throws after `max_wait`.
  bool wait_for_checkpoint(std::int64_t step);

  /// Restores the newest checkpoint in a running session, for a worker that has waited for the chief.
  void catch_up();

  // Long work in `between_runs` that leaves the state as it is. A checkpoint that is made before such work says so, and
  // a run that resumes from it first calls that hook and the later ones. Replicas must all make the same calls.

  /// Runs `work`, and then puts back any of the model's random engines that it drew from. It warns if a launch's first
  /// such work has changed anything else in the model.
  void run_read_only(const std::function<void()>& work);

  /// If a save is due at this boundary, makes one now as well. It does nothing if a hook has `after_save`, or if the
  /// calling hook could not be postponed.
  void save_ahead();

  /// Whether the calling hook may be postponed. It may not in the user's own loop, whose body has yet to finish the
  /// step.
  [[nodiscard]] bool can_postpone() const noexcept;

  /// Saves once the calling hook returns, and leaves that hook and the later ones to the next launch. It is for a run
  /// that is about to stop.
  void postpone();

  // The input.

  /// Shows the session the order of its input, and returns where the run took that order up. If the checkpoint has
  /// another, the run goes on with the next example.
  input_origin follow_input(const input_order& order);

  /// How the steps line up with the epochs of that input. A cadence's `at_pace` takes it.
  [[nodiscard]] const epoch_pace& pace() const noexcept;

  /// Shows the session the order, and announces the step on which so many epochs end as the last one. It returns that
  /// step.
  std::int64_t announce_last_epoch(const input_order& order, std::int64_t epochs);

  // Replicas.

  /// Has the session start, stop, save and fail together with other replicas. Call it in `begin`, and keep the
  /// consensus until the session closes.
  void join(consensus& replicas);

  /// Has this replica take no step until the others reach this one. It returns false if the session has joined no
  /// replicas, and throws if they cannot do without this one.
  [[nodiscard]] bool sit_out_until(std::int64_t step);

  /// Replaces each number by its sum over the replicas that call this at the same point of a boundary. It does nothing
  /// in a lone process, or in a hook that is `chief_only`.
  void sum_over_replicas(std::span<double> numbers);

  /// Whether this replica's last gradients came from no examples, so that its own outputs of that step mean nothing.
  [[nodiscard]] bool had_empty_part() const noexcept { return core_->status.batch.was_empty; }

  // Reporting.

  /// Hands an evaluation's metrics to the hooks that watch them. The caller lists their keys as its `reports`. Every
  /// replica's hooks get the mean of what the replicas report. The result of `metrics` or `evaluate` counts by its
  /// weights.
  template <class Metrics>
    requires requires { typename Metrics::key_set; }
  void report(const Metrics& metrics) {
    auto plain = plain_metrics(metrics);
    if constexpr (requires { metrics.rules; }) {
      for (std::size_t i = 0; i < plain.size(); ++i) {
        plain[i].weight = metrics.rules[i].weight.value_or(static_cast<double>(metrics.examples));
        plain[i].derive = metrics.rules[i].derive;
      }
    }
    core_->replicas().report(plain);
  }

  /// Takes over another writer, such as that of an evaluation's run, and keeps it in step with the checkpoints as the
  /// session does its own. Call it in `begin`.
  template <summary_writer Writer>
  session_writer& add_writer(Writer writer) {
    return core_->add_writer(detail::erase_writer(std::move(writer)));
  }

  /// Times the scope that holds the result, on the steps where a profiler is due.
  trace_zone trace(std::string_view name) const { return {core_->schedule.zones(), name}; }

 protected:
  /// The core need not have been constructed yet.
  explicit session_control(detail::core* run) noexcept : core_{run} {}
  ~session_control() = default;

  [[nodiscard]] session_writer& own_writer() const noexcept { return core_->writer; }

 private:
  template <key_name... Names, class... Ts>
  [[nodiscard]] static auto plain_metrics(const keyed_values<keyed<Names, Ts>...>& metrics) {
    return std::array<detail::metric, sizeof...(Names)>{{{Names.view(), scalar_value(metrics[key<Names>{}])}...}};
  }

  detail::core* core_;
};

/// The `session` that hooks receive: a session_control, with the state and the writer. It does not know the hooks'
/// types, so one hook is compiled once for all the sessions that share these two.
template <class State, class Writer>
class session_context : public session_control {
  static constexpr bool is_silent = std::same_as<Writer, null_writer>;

 public:
  using state_type = State;
  using writer_type = std::conditional_t<is_silent, null_writer, session_writer>;

  /// The model that the session was given.
  [[nodiscard]] State& state() const noexcept { return state_; }

  /// Writes summaries at any step.
  [[nodiscard]] writer_type& writer() noexcept {
    if constexpr (is_silent) {
      return silent_;
    } else {
      return own_writer();
    }
  }

  /// Writes summaries at the global step, whether or not the session's own are due.
  [[nodiscard]] summary_recorder<writer_type> summary() noexcept { return {&writer(), global_step()}; }

 protected:
  session_context(State& model, detail::core* run) noexcept : session_control{run}, state_{model} {}
  ~session_context() = default;

 private:
  State& state_;
  [[no_unique_address]] null_writer silent_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/session.ipp>
#endif
