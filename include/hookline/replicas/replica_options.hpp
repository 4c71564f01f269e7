#pragma once

#include <hookline/support/count.hpp>
#include <hookline/support/duration.hpp>

#include <optional>

namespace hookline {

/// How a sync_replicas_optimizer gathers gradients, and how long it waits.
struct replica_options {
  /// The gradients in each update, by default one from every replica. With fewer, the first to arrive count.
  std::optional<count> replicas_to_aggregate{};
  /// How long a replica waits for another, once the run has started.
  seconds timeout{600};
  /// With spare replicas, the updates that one may fall behind before the others wait for it.
  count max_lag = 32;
};

}  // namespace hookline
