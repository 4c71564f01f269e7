#pragma once

#include <hookline/input/batch_iterator.hpp>
#include <hookline/session/cadence.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/support/count.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace hookline {

struct batch_options {
  std::uint64_t seed = 0;
  bool drop_last = false;  ///< Leaves out the short batch at the end of each epoch.
  count epochs = no_step;  ///< Where the range ends.
};

/// The indices of each batch, as a pure function of the seed and the position: nothing to save, the same on every
/// machine, and safe on any thread. Each epoch is a new permutation of the examples.
class shuffled_batches {
 public:
  using indices = std::vector<std::int64_t>;

  shuffled_batches(count examples, count batch_size, batch_options options = {})
      : examples_{examples.at_least(1, "the number of examples")},
        batch_size_{batch_size.at_least(1, "the batch size")},
        per_epoch_{options.drop_last ? examples_ / batch_size_ : ((examples_ - 1) / batch_size_) + 1},
        epochs_{options.epochs.at_least(0, "the number of epochs")},
        seed_{options.seed} {
    if (per_epoch_ == 0) detail::fail("{} examples do not fill one batch of {}", examples_, batch_size_);
  }

  /// The same batches, of which this replica gets its own part. Together the parts are the whole batch.
  [[nodiscard]] shuffled_batches shard(count rank, count replicas) const {
    if (rank.at_least(0, "a rank") >= replicas) {
      detail::fail("rank {} is not one of {} replicas", std::int64_t{rank}, std::int64_t{replicas});
    }
    auto part = *this;
    part.rank_ = rank;
    part.replicas_ = replicas;
    return part;
  }

  [[nodiscard]] std::int64_t steps_per_epoch() const noexcept { return per_epoch_; }
  /// For limits, as in `stop_at_step{batches.steps_in_epochs(10)}`.
  [[nodiscard]] std::int64_t steps_in_epochs(count epochs) const noexcept {
    return epochs > no_step / per_epoch_ ? no_step : epochs * per_epoch_;
  }
  [[nodiscard]] every_steps every_epochs(count epochs = 1) const { return every_steps{steps_in_epochs(epochs)}; }

  /// The batch at this position, from 0.
  [[nodiscard]] indices operator[](std::int64_t position) const {
    const auto first = count{position}.at_least(0, "a batch's position") % per_epoch_ * batch_size_;
    const auto size = std::min(batch_size_, examples_ - first);
    const auto key = mix(mix(seed_) + static_cast<std::uint64_t>(position / per_epoch_));
    indices batch;
    batch.reserve(static_cast<std::size_t>((size / replicas_) + 1));
    for (auto i = size * rank_ / replicas_; i < size * (rank_ + 1) / replicas_; ++i)
      batch.push_back(permute(first + i, key));
    return batch;
  }

  /// The batch for the step that reaches this global step, from 1.
  [[nodiscard]] indices for_step(std::int64_t step) const { return (*this)[step - 1]; }

  void seek(std::int64_t position, coordinator& /*coord*/) noexcept { sought_ = position; }
  [[nodiscard]] std::optional<indices> next(std::int64_t position) const {
    return position < steps_in_epochs(epochs_) ? std::optional{(*this)[position]} : std::nullopt;
  }

  using iterator = detail::batch_iterator<const shuffled_batches, indices>;
  /// Starts at the batch last sought, or else at the first.
  [[nodiscard]] iterator begin() { return begin_at(std::exchange(sought_, 0)); }
  [[nodiscard]] iterator begin() const { return begin_at(0); }
  [[nodiscard]] iterator begin_at(std::int64_t position) const { return {*this, position}; }
  [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }

 private:
  /// SplitMix64's finaliser.
  [[nodiscard]] static constexpr std::uint64_t mix(std::uint64_t bits) noexcept {
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  /// A Feistel network permutes the next power of two, and is applied until it lands on an example. At least eight bits
  /// keep the orders of a tiny data set evenly likely.
  [[nodiscard]] std::int64_t permute(std::int64_t index, std::uint64_t key) const noexcept {
    const auto limit = static_cast<std::uint64_t>(examples_);
    const auto bits = std::max(8U, static_cast<unsigned>(std::bit_width(limit - 1)));
    const auto low_bits = bits / 2;
    const std::uint64_t low_mask = (1ULL << low_bits) - 1;
    const std::uint64_t high_mask = (1ULL << (bits - low_bits)) - 1;
    auto place = static_cast<std::uint64_t>(index);
    do {
      auto low = place & low_mask;
      auto high = place >> low_bits;
      for (std::uint64_t round = 0; round < 6; round += 2) {
        high = (high + mix(key ^ (round << 32U) ^ low)) & high_mask;
        low = (low + mix(key ^ ((round + 1) << 32U) ^ high)) & low_mask;
      }
      place = (high << low_bits) | low;
    } while (place >= limit);
    return static_cast<std::int64_t>(place);
  }

  std::int64_t examples_;
  std::int64_t batch_size_;
  std::int64_t per_epoch_;
  std::int64_t epochs_;
  std::uint64_t seed_;
  std::int64_t rank_ = 0;
  std::int64_t replicas_ = 1;
  std::int64_t sought_ = 0;
};

}  // namespace hookline
