#pragma once

#include <hookline/session/checkpointer.hpp>
#include <hookline/session/detail/saved_state.hpp>
#include <hookline/session/options.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// A session's use of its checkpointer: which checkpoint it starts from, whether there is anything to save, and what a
/// save holds.
class run_checkpoints {
 public:
  run_checkpoints(saved_state& saved, run_status& status, const session_options& options);
  run_checkpoints(const run_checkpoints&) = delete;
  ~run_checkpoints();

  /// Without a saver, it is one that only restores.
  [[nodiscard]] checkpointer& files() const noexcept { return *checkpointer_; }

  /// Opens a saver's checkpointer, and uses it from here on.
  void save_with(std::shared_ptr<checkpointer> given);

  /// For a session with no saver: opens `checkpoint_dir` for the checkpoints that have a score.
  void save_only_scored();

  // Starting.

  /// Restores the run's own newest checkpoint, or else the one that its options name.
  [[nodiscard]] std::optional<restored> restore(replica_id replica, bool replaces_live_state);

  /// Waits until `checkpoint_dir` has this step or a later one. It returns false if a stop comes first.
  bool wait_for(std::int64_t step);

  /// Call it once every replica has its state. It asks for a save, unless that state is saved already.
  void start();

  /// Sets aside the checkpoints that a failure in this step shows to be spoilt. The next start is saved anew.
  void roll_back_from(std::int64_t failed_step);

  // Saving.

  /// A step that is saved already is saved again only for a new score, after a roll-back, or if other work is pending.
  [[nodiscard]] bool can_save(std::string_view pending_hooks) const noexcept;

  /// Begins a save of the global step, and fills in what the request lacks. `pending_hooks` are those that its boundary
  /// has yet to call. It throws a rollback for a NaN, if those are allowed.
  void begin_save(save_request request, std::string pending_hooks);

  /// Waits until the last save has its copy of the state. A NaN in that is thrown as `begin_save` throws it.
  void finish_copy();

  /// Throws the error of a save that has failed, in the same way.
  void rethrow_failure();

  /// Makes sure that the final save is made, unless the last one holds the state as it is.
  void prepare_final_save();

  /// A clause on where the run saves.
  [[nodiscard]] std::string describe() const;

  /// Says where an interrupted run can go on from, if its last step is saved.
  void log_interruption() const;

  bool allows_rollbacks = false;
  std::vector<score> scores;  ///< For the next save.
  state_parts others_state;   ///< What the other replicas last handed over.

 private:
  void roll_back_on_nan(function_ref<void()> work) const;

  saved_state& saved_;
  run_status& status_;
  const session_options& options_;
  std::shared_ptr<checkpointer> checkpointer_;
  bool saves_only_scored_ = false;
  bool is_last_save_wrong_ = false;
  bool has_rolled_back_ = false;  ///< And has not saved since, so hooks may have changed the restored state.
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/run_checkpoints.ipp>
#endif
