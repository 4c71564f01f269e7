#pragma once

#include <hookline/replicas/detail/contribution.hpp>
#include <hookline/session/consensus.hpp>

#include <cstdint>
#include <exception>
#include <utility>

namespace hookline::detail {

/// Turns the replicas' gradients into updates. It knows nothing of how they agree to stop, save or fail, except that it
/// carries their requests for a barrier, at which they do.
class reducer {
 public:
  virtual ~reducer() = default;

  /// Starts from this step, with a barrier due, and forgets what was contributed before.
  void start(const local_run& run, std::int64_t step) {
    run_ = &run;
    step_ = step;
    barrier_is_due_ = true;
    state_checksum_ = 0;
    restart();
  }

  /// Adds a contribution, applies every update that is ready, and returns the global step to report.
  [[nodiscard]] virtual std::int64_t reduce(contribution& given) = 0;

  /// The step of the last update applied here.
  [[nodiscard]] std::int64_t step() const noexcept { return step_; }

  /// Whether all replicas meet at a barrier after that step.
  [[nodiscard]] bool is_barrier_due() const noexcept { return barrier_is_due_; }
  /// The same, but it says so once.
  [[nodiscard]] bool take_barrier() noexcept { return std::exchange(barrier_is_due_, false); }

  /// Calls a barrier, where every replica is known to do the same.
  void schedule_barrier() noexcept {
    barrier_is_due_ = true;
    run_->status.wake();
  }

  /// Whether the replicas must make sure that all have a batch before any starts the next step. It says so once.
  [[nodiscard]] virtual bool take_roll_call() noexcept { return false; }

  /// Whether the next gradient is not this replica's last for its update, unless the input ends.
  [[nodiscard]] virtual bool needs_more_gradients() const noexcept { return false; }

  /// The gradients that this replica has given to an update that is not complete.
  [[nodiscard]] virtual std::int64_t unused_gradients() const noexcept { return 0; }

  /// Has the next gradient carry a checksum of the shared state. If replicas' checksums differ, a barrier follows.
  void carry_checksum(std::uint32_t checksum) noexcept { state_checksum_ = checksum; }
  /// Whether that is the reason for the barrier. It says so once.
  [[nodiscard]] bool take_suspicion() noexcept { return std::exchange(suspects_drift_, false); }

  /// The error about a gradient of this replica's that was not applied, or null.
  [[nodiscard]] const std::exception_ptr& bad_gradient() const noexcept { return bad_gradient_; }
  [[nodiscard]] std::exception_ptr take_bad_gradient() noexcept { return std::exchange(bad_gradient_, nullptr); }

  // The rest matters only to a reducer that lets replicas drift apart.

  [[nodiscard]] virtual bool repeats_exactly() const noexcept { return true; }
  [[nodiscard]] virtual std::int64_t dropped_gradients() const noexcept { return 0; }

  /// It throws if updates cannot be made without this replica.
  virtual void sit_out_until(std::int64_t step) = 0;
  [[nodiscard]] virtual bool is_sitting_out() const noexcept { return false; }

  /// Blocks a replica that sits out until the others reach a barrier. It returns false if this one must stop first.
  [[nodiscard]] virtual bool await_barrier() { return true; }

  /// Brings all replicas to one step. They all call it after the same collective.
  virtual void align(bool /*have_stopped*/) {}

  /// Contributes nothing more until the next start.
  virtual void withdraw() {}

  /// Ends any thread, once every replica is closing.
  virtual void close() noexcept {}

 protected:
  [[nodiscard]] const local_run& run() const noexcept { return *run_; }
  void set_step(std::int64_t step) noexcept { step_ = step; }

  /// Whether this replica has a request that only a barrier can serve.
  [[nodiscard]] bool has_request() const noexcept {
    const auto& status = run_->status;
    return status.wants_save() || status.is_stopping() || status.next_meeting() <= step_ + 1;
  }

  [[nodiscard]] std::uint32_t take_checksum() noexcept { return std::exchange(state_checksum_, 0); }

  void suspect_drift() noexcept {
    suspects_drift_ = true;
    schedule_barrier();
  }

  /// The error waits for the end of the step, so that a guard on the loss can choose another response first.
  void refuse_gradient(const contribution& given, int rank) {
    bad_gradient_ = given.non_finite(step_ + 1, rank);
    run_->status.wake();
  }

 private:
  virtual void restart() = 0;

  const local_run* run_ = nullptr;
  std::int64_t step_ = 0;
  bool barrier_is_due_ = false;
  bool suspects_drift_ = false;
  std::uint32_t state_checksum_ = 0;
  std::exception_ptr bad_gradient_;
};

}  // namespace hookline::detail
