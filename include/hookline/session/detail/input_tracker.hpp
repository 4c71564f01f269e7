#pragma once

#include <hookline/session/consensus.hpp>
#include <hookline/session/detail/input_progress.hpp>
#include <hookline/session/detail/scheduler.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/session/update_shares.hpp>

#include <cstdint>
#include <string>

namespace hookline::detail {

/// Relates a run's steps to the examples of its input: where the epochs end, and what is known of the batch in hand.
class input_tracker {
 public:
  input_tracker(input_progress& progress, run_status& status, scheduler& schedule, bool is_chief) noexcept;

  /// Call it whenever the run has been restored or has started afresh.
  void start(const consensus& replicas, bool was_restored);

  /// Takes up an order, and moves the cadences that count epochs. It returns whether they have moved.
  bool follow(const input_order& order);

  /// Whether this launch has taken up another order than the checkpoint's.
  [[nodiscard]] bool has_changed() const noexcept { return has_changed_; }

  /// Whether an update takes several batches of each replica.
  [[nodiscard]] bool accumulates() const noexcept { return shares().accumulates(); }

  /// Warns, once, if the last step looks like whole epochs of the order that it follows, and is not.
  void check_last_step();

  /// Announces and returns the step on which so many epochs of that order end.
  std::int64_t announce_last_epoch(std::int64_t epochs);

  /// Announces the step on which a plain range of this length ends.
  void announce_length(std::int64_t length);

  /// Tells the replicas about the batch at the input's position, of an input that has this order or this length.
  void describe_batch(const input_order& order);
  void describe_batch(std::int64_t length);

  /// Warns if a plain range has another length than the one that the run has been reading.
  void note_length(std::int64_t length);

  void note_all_was_read() const;

  /// A clause on how much of the epoch has been read. It is empty at an epoch's end.
  [[nodiscard]] std::string unfinished_epoch() const;

 private:
  [[nodiscard]] update_shares shares() const noexcept;

  [[nodiscard]] epoch_pace find_pace() const noexcept;

  /// A loop that takes its batches by the step's number has no position of its own, and has read one at each step.
  [[nodiscard]] std::int64_t batches_read() const noexcept;

  input_progress& progress_;
  run_status& status_;
  scheduler& schedule_;
  const consensus* replicas_ = nullptr;
  bool is_chief_;
  bool was_restored_ = false;
  bool has_changed_ = false;
  bool has_checked_last_step_ = false;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/input_tracker.ipp>
#endif
