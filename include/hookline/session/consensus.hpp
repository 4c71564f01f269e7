#pragma once

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/session/detail/hook_keys.hpp>
#include <hookline/session/options.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <span>

namespace hookline {

/// The parts of one replica's run that its consensus reads and changes. They outlive the consensus's `close`.
struct local_run {
  using listener = std::function<void(detail::reported_metrics)>;

  run_status& status;
  const session_options& options;
  const state_parts& state;  ///< All that a checkpoint holds. The model is the first part.
  listener hear{};           ///< Hands metrics to the hooks that watch them.
};

/// How the replicas of a run start, decide and fail together. A hook passes one to `session.join` in `begin`.
///
/// A session never acts alone: it holds each request to stop or to save until `decide` agrees. Any call that waits for
/// other replicas may throw what one of them reports, and the session brings every error to `share_error`.
class consensus {
 public:
  /// Where a run starts.
  struct origin {
    std::int64_t step;
    std::filesystem::path checkpoint;  ///< Empty at a fresh start.
    bool is_branch = false;            ///< Whether that checkpoint is another run's.
    bool had_other_replicas = false;   ///< Whether it was saved by another number of replicas.
  };

  enum class decision : std::uint8_t {
    postponed,  ///< The replicas did not meet at this boundary, so requests stay as they are.
    no_save,
    save,
  };

  consensus(const consensus&) = delete;

  /// Comes before any other call.
  virtual void join(const local_run& run) = 0;

  /// This replica's rank, and the number of replicas. Rank 0 finds the start and keeps the time for all.
  [[nodiscard]] virtual replica_id id() const noexcept = 0;

  /// The gradients in each update, from all replicas.
  [[nodiscard]] virtual std::int64_t gradients_per_update() const noexcept = 0;

  /// Whether the same updates are made whatever the timing.
  [[nodiscard]] virtual bool repeats_exactly() const noexcept = 0;

  /// Called once rank 0 has restored or initialised. It gives the others that state, and returns rank 0's origin.
  /// With `resize`, their containers take its sizes.
  [[nodiscard]] virtual origin share_start(const origin& own, bool resize) = 0;

  /// Called before a step and its hooks, once its batch has been read, if the hook that joined has `joins_replicas`.
  virtual void begin_step() = 0;

  /// Whether the batch in hand is not this replica's last for its update, unless the input ends.
  [[nodiscard]] virtual bool needs_more_gradients() const noexcept = 0;

  /// Called at each boundary, after the hooks. `can_save` says that this replica has a saver, and something to save.
  [[nodiscard]] virtual decision decide(bool can_save) = 0;

  /// Follows a decision to save. On rank 0, it returns the other replicas' own state.
  [[nodiscard]] virtual state_parts gather_own_state() = 0;

  /// Follows a save and its hooks, so that the others can hear what rank 0 reports from those.
  virtual void end_save() = 0;

  /// Whether every replica is at this boundary, and has yet to decide.
  [[nodiscard]] virtual bool is_meeting() const noexcept = 0;

  /// Replaces each number by its sum over the replicas that call this at the same point.
  virtual void sum(std::span<double> numbers) = 0;

  /// Has every replica hear the mean of the metrics that they report at this point. If some cannot take part here, that
  /// waits for their next meeting.
  virtual void report(detail::reported_metrics metrics) = 0;

  /// Whether the replicas have agreed to stop.
  [[nodiscard]] virtual bool has_stopped() const noexcept = 0;

  /// Stops every replica at this step, without waiting for a decision.
  virtual void leave() = 0;

  /// Tells the others of an error, unless it came from them, and returns the one to act on.
  [[nodiscard]] virtual std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept = 0;

  /// Whether every replica is willing to recover from the error just shared.
  [[nodiscard]] virtual bool agree_to_recover(bool is_willing) noexcept = 0;

  /// Has this replica take part only in decisions until the others reach a step. It returns false if the run has no
  /// synchronous replicas, and throws if they cannot do without this one.
  [[nodiscard]] virtual bool sit_out_until(std::int64_t step) = 0;

  /// Whether this replica is still waiting for that step.
  [[nodiscard]] virtual bool is_sitting_out() const noexcept = 0;

  /// Waits until every replica has closed its files. If one failed to, and this one has no error of its own, it throws.
  virtual void close(const std::exception_ptr& own_error) = 0;

 protected:
  consensus() = default;
  ~consensus() = default;
};

}  // namespace hookline
