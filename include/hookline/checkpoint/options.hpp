#pragma once

#include <hookline/support/count.hpp>
#include <hookline/support/duration.hpp>

#include <functional>

namespace hookline {

/// How checkpoints are written, and which of them are kept.
struct store_options {
  /// The newest checkpoints to keep. 0 keeps all.
  count max_to_keep = 5;
  /// Also keep the first checkpoint of each such period since the run's first save. 0 is off.
  seconds keep_every{0};
  /// Copy the state and write the copy on another thread. Otherwise `save` does the writing, and needs no copy.
  bool in_background = true;
  /// Called on the background thread once its save has failed. It must not throw.
  std::function<void()> on_failure{};
  /// How long to wait for the lock, which a killed trainer holds until it is quite gone.
  seconds lock_wait{5};
};

}  // namespace hookline
