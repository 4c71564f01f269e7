#pragma once

#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

namespace hookline::detail {

/// Makes a run resume exactly though its setup draws from the state's random engines. The setup is the code between the
/// session's constructor and its loop, which every launch runs again.
///
/// The launch that first sees such draws records the engines as the setup found them. A later launch gives its setup
/// those, and gives the loop the checkpoint's own.
class setup_draws {
 public:
  /// Call it when the session has opened.
  void begin(state_ref model);

  /// Call it before anything else reads the model. With `are_draws_setup` false, what was drawn since `begin` is taken
  /// to belong to the first step. Only the first call has an effect.
  void end(state_ref model, bool are_draws_setup);

  /// Call it after a recovery, which may have gone back to before the setup, and does not run that again.
  void recover(state_ref model);

  /// The record, which checkpoints hold. It is empty unless the setup draws.
  per_replica<snapshot> before_setup;

 private:
  snapshot at_open_;
  snapshot after_setup_;  ///< Only in the launch that made the record.
  bool is_setting_up_ = false;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/setup_draws.ipp>
#endif
