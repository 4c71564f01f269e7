#pragma once

#include <hookline/support/count.hpp>
#include <hookline/support/duration.hpp>

#include <functional>

namespace hookline {

/// How checkpoints are written, and which of them are kept.
struct store_options {
  /// The newest checkpoints to keep. 0 keeps all that this launch saves, for good.
  count max_to_keep = 5;
  /// Also keep the first checkpoint of each such period since the run's first save, for good. 0 is off.
  seconds keep_every{0};
  /// Copy the state and write the copy on another thread. Otherwise `save` does the writing, and needs no copy.
  bool in_background = true;
  /// Called on the background thread once its save has failed for good. It must not throw.
  std::function<void()> on_failure{};
  /// How long to wait for a trainer that is alive to release the lock.
  seconds lock_wait{5};
  /// A trainer on another machine counts as dead once it has shown no sign of life for this long. A lock that the file
  /// system still keeps for it is waited for 15 times as long.
  seconds lock_lease{10};
  /// How long a session goes on trying to save to a disk that fails. A store that is used alone does not try again.
  seconds retry_for{1800};
  /// The same for a session's final save, and for opening the directory and restoring from it.
  seconds retry_final_for{60};
  /// Delete only checkpoints that have a score, as a session does that saves no others.
  bool prunes_only_scored = false;
  /// Also keep for good the checkpoint of each multiple of this step, or else the first one after it. 0 is off.
  count keep_every_steps = 0;
};

}  // namespace hookline
