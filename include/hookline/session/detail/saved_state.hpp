#pragma once

#include <hookline/checkpoint/launch_start.hpp>
#include <hookline/session/detail/hook_slot.hpp>
#include <hookline/session/detail/input_progress.hpp>
#include <hookline/session/detail/setup_draws.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

/// All that a session's checkpoints hold: the model, the input's position and the hooks' state.
class saved_state {
 public:
  saved_state();
  saved_state(const saved_state&) = delete;
  ~saved_state();

  /// Lists the parts, describes how the launch starts, and remembers the present values of all but the model.
  void gather(state_ref model, std::span<const hook_slot> hooks);

  /// Replicas may read at different rates. Where their number has changed, each takes the chief's position.
  void add_own_input_position();

  /// Seeds the per_replica random engines anew, for a run that could not restore them at this step. They would
  /// otherwise repeat the numbers of its first steps.
  void start_new_streams(std::int64_t step) const;

  /// Puts back what `gather` remembered, so that a part that a checkpoint lacks starts fresh.
  void reset_all_but_model();

  /// From here on, a save holds the hooks' state as it is now.
  void freeze_hooks();

  /// What a save holds.
  [[nodiscard]] state_parts parts_to_save();

  /// The model is the first.
  [[nodiscard]] const state_parts& parts() const noexcept { return parts_; }

  [[nodiscard]] state_ref model() const noexcept { return parts_.front().state; }

  input_progress input;
  std::string pending_hooks;        ///< Those that the boundary had yet to call, if it was saved before its end.
  std::int64_t rollback_step = -1;  ///< Where the last roll-back went.
  setup_draws setup;
  launch_start start;  ///< It is saved and never restored, so it is not among the parts.

 private:
  state_parts parts_;
  state_parts input_parts_;
  per_replica<std::reference_wrapper<std::int64_t>> own_position_;
  snapshot first_values_;
  snapshot frozen_;
  std::vector<state_entry> frozen_entries_;  ///< They keep their marks, which the snapshot as a state would drop.
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/saved_state.ipp>
#endif
