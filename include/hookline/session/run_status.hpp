#pragma once

#include <hookline/session/detail/horizon.hpp>
#include <hookline/session/run_result.hpp>

#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace hookline {

/// Whether an input has a batch after the one in hand.
enum class next_batch : std::uint8_t { unknown, exists, none };

/// What a session knows of the batch that a replica's step is working on.
struct batch_facts {
  bool is_read_by_train = false;  ///< Whether it comes from `train(batches, step)`, which reads it before the step.
  std::int64_t index = 0;         ///< Its place in its epoch.
  std::int64_t epoch_length = 0;  ///< The batches in an epoch, or 0 if that is not known.
  next_batch next = next_batch::unknown;
  std::optional<double> size{};  ///< Its examples, until its gradients have been given.
  bool was_empty = false;        ///< Whether the last gradients came from no examples.
  bool awaits_update = false;    ///< Whether their update needs more.
};

/// Where a run stands: its step, what has been asked of its next boundary, and why it is stopping. A session shares it
/// with its consensus. It belongs to the training thread, except where a function says otherwise.
class run_status {
 public:
  /// The number of steps finished. Any thread may ask.
  [[nodiscard]] std::int64_t global_step() const noexcept { return global_step_.load(std::memory_order_relaxed); }
  void set_global_step(std::int64_t step) noexcept { global_step_.store(step, std::memory_order_relaxed); }

  /// The earliest step at which some hook has said that it will stop the run.
  [[nodiscard]] std::optional<std::int64_t> last_step() const noexcept { return last_step_; }
  void announce_last_step(std::int64_t step) noexcept;

  /// Notes, for the result, that the model has been given this step's weights.
  void announce_weights(std::int64_t step) noexcept { weights_step_ = step; }

  /// The first step after which this replica needs all the others at its boundary, for an evaluation.
  [[nodiscard]] std::int64_t next_meeting() const noexcept { return wants_meeting_ ? 0 : next_meeting_; }
  void plan_meeting(std::int64_t step) noexcept { next_meeting_ = step; }
  /// Asks for a meeting as soon as there can be one, or says that there has been one.
  void request_meeting(bool wants = true) noexcept { wants_meeting_ = wants; }

  /// Whether the loop will leave its quiet path after this step.
  [[nodiscard]] bool has_boundary_after(std::int64_t step) const noexcept { return horizon_.reached_by(step); }

  /// Has the loop leave its quiet path after the step in progress. Any thread may call it, and so may a signal handler.
  void wake() noexcept;

  /// For the scheduler, which alone raises it.
  [[nodiscard]] detail::horizon& horizon() noexcept { return horizon_; }

  /// Whether a save has been requested, and has not been made or declined.
  [[nodiscard]] bool wants_save() const noexcept { return wants_save_ || wants_extra_save_; }
  void set_wants_save(bool wants) noexcept { wants_save_ = wants; }

  /// Whether a save that is made now would be one that an unbroken, undisturbed run lacks.
  [[nodiscard]] bool is_save_extra() const noexcept { return !wants_save_ && wants_extra_save_; }

  /// Asks for such a save. Any thread may call it, and so may a signal handler.
  void request_extra_save() noexcept;

  /// Forgets the requests to save, once they have been served or declined.
  void clear_save_requests() noexcept;

  /// Ends the run at the next boundary, unless it is ending for a weightier reason. Any thread may call it, and so may
  /// a signal handler.
  void request_stop(stop_reason why = stop_reason::requested) noexcept;

  /// Takes back a stop for this reason, so that the run can be rolled back. A signal's stop stays.
  void withdraw_stop(stop_reason why) noexcept;

  /// Requests a stop on account of a signal. It is safe in that signal's handler.
  void interrupt(int signal) noexcept;

  /// Requests a stop that allows no further save. The first message is the one that is kept.
  void fail(std::string_view message, stop_reason why = stop_reason::error);

  /// Says whether the run's coordinator has been asked to stop. Any thread may call it.
  void set_coordinator_stopped(bool is_stopped) noexcept;

  /// Why the run is ending, or `none`.
  [[nodiscard]] stop_reason reason() const noexcept;

  /// Whether the run is ending, for any reason.
  [[nodiscard]] bool is_stopping() const noexcept;

  /// Whether it is ending for another reason than its coordinator's stop, which a recovery may still undo.
  [[nodiscard]] bool is_stop_final() const noexcept;

  /// The signal that interrupted the run, or 0.
  [[nodiscard]] int signal() const noexcept;

  /// What went wrong, if anything did.
  [[nodiscard]] const std::string& message() const noexcept { return message_; }

  /// How the run would end now.
  [[nodiscard]] run_result result() const;

  batch_facts batch;

 private:
  std::atomic<std::int64_t> global_step_ = 0;
  detail::horizon horizon_;
  std::optional<std::int64_t> last_step_;
  std::optional<std::int64_t> weights_step_;
  std::int64_t next_meeting_ = std::numeric_limits<std::int64_t>::max();
  bool wants_meeting_ = false;
  bool wants_save_ = false;
  std::atomic<bool> wants_extra_save_ = false;
  std::atomic<stop_reason> requested_ = stop_reason::none;
  std::atomic<bool> is_coordinator_stopped_ = false;
  std::atomic<int> signal_ = 0;
  std::string message_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/run_status.ipp>
#endif
