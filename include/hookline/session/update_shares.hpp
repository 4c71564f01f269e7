#pragma once

#include <hookline/checkpoint/replica_entries.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline {

/// Which of a replica's batches go into which update, where each takes more gradients than there are replicas. The
/// replicas supply those in turn, so that all get through an epoch together. The last update of an epoch takes what is
/// left, which is at least one gradient from each. Batches and updates count from 0.
class update_shares {
 public:
  update_shares(std::int64_t gradients_per_update, replica_id replica) noexcept
      : gradients_{std::max<std::int64_t>(gradients_per_update, replica.count)}, replica_{replica} {}

  /// Whether an update may take several batches of one replica.
  [[nodiscard]] bool accumulates() const noexcept { return gradients_ > replica_.count; }

  /// The updates in an epoch that has so many batches on each replica.
  [[nodiscard]] std::int64_t updates_in(std::int64_t epoch_length) const noexcept {
    return ((epoch_length - 1) * replica_.count / gradients_) + 1;
  }

  /// The update that takes this batch of such an epoch.
  [[nodiscard]] std::int64_t update_of(std::int64_t batch, std::int64_t epoch_length) const noexcept {
    return std::min(((batch * replica_.count) + replica_.rank) / gradients_, updates_in(epoch_length) - 1);
  }

  /// Whether this batch is the replica's last for its update.
  [[nodiscard]] bool ends_update(std::int64_t batch, std::int64_t epoch_length) const noexcept {
    return batch + 1 == epoch_length || update_of(batch + 1, epoch_length) != update_of(batch, epoch_length);
  }

  /// The replica's batches in this update of an input that has no epochs.
  [[nodiscard]] std::int64_t share_of(std::int64_t update) const noexcept {
    const auto batches_before = [this](std::int64_t updates) {
      return ((updates * gradients_) + replica_.count - 1 - replica_.rank) / replica_.count;
    };
    const auto in_cycle = update % replica_.count;
    return batches_before(in_cycle + 1) - batches_before(in_cycle);
  }

 private:
  std::int64_t gradients_;
  replica_id replica_;
};

}  // namespace hookline
