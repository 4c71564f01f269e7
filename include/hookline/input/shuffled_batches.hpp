#pragma once

#include <hookline/input/batch_engine.hpp>
#include <hookline/input/detail/batch_iterator.hpp>
#include <hookline/session/cadence.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/session/input_order.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <vector>

namespace hookline {

/// The order of shuffled_batches, and where they end.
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

  shuffled_batches(count examples, count batch_size, batch_options options = {});

  /// The same batches, of which this replica gets its own part. Together the parts are the whole batch, and
  /// replicas weight each by its size.
  [[nodiscard]] shuffled_batches shard(count rank, count replicas) const;

  /// The number of batches in one pass over the examples.
  [[nodiscard]] std::int64_t steps_per_epoch() const noexcept { return per_epoch_; }
  /// The steps that so many epochs take at this batch size. To stop after them, use `stop_after_epochs`.
  [[nodiscard]] std::int64_t steps_in_epochs(count epochs) const noexcept;
  /// A cadence that is due at the end of every so many epochs.
  [[nodiscard]] every_steps every_epochs(count epochs = 1) const;

  /// The batch at this position, from 0.
  [[nodiscard]] indices operator[](std::int64_t position) const;

  /// The random engine of the batch at this position. Each epoch, batch and replica has another.
  [[nodiscard]] batch_engine engine_at(std::int64_t position) const;

  /// The batch for the step that reaches this global step, from 1.
  [[nodiscard]] indices for_step(std::int64_t step) const;

  /// The batch for this step, of a loop that does not pass the batches to `train`. It shows the session the order, so
  /// the run goes on with the next example when a relaunch has changed the batch size.
  template <class Step>
    requires requires(const Step& step) { step.session(); }
  [[nodiscard]] indices for_step(const Step& step) const {
    const auto origin = step.session().follow_input(order());
    const auto first_step = step.session().pace().shift - origin.shift;
    auto batch = from(origin)[step.number() - 1 - first_step];
    step.set_part_size(batch.size());
    return batch;
  }

  /// What a session needs to know in order to follow the examples.
  [[nodiscard]] input_order order() const noexcept;

  /// The same batches, for a run that took up this order at that origin.
  [[nodiscard]] shuffled_batches from(const input_origin& origin) const noexcept;

  /// Has the next `begin` start at this batch.
  void seek(std::int64_t position, coordinator& /*coord*/) noexcept { sought_ = position; }
  /// The batch at this position, or nothing past the last epoch.
  [[nodiscard]] std::optional<indices> next(std::int64_t position) const;

  using iterator = detail::batch_iterator<const shuffled_batches, indices, std::shared_ptr<const shuffled_batches>>;
  /// Starts at the batch last sought, or else at the first.
  [[nodiscard]] iterator begin();
  [[nodiscard]] iterator begin() const;
  /// Starts at this batch.
  [[nodiscard]] iterator begin_at(std::int64_t position) const;

  /// Starts at this batch of a run with that origin.
  [[nodiscard]] iterator begin_at(std::int64_t position, const input_origin& origin, coordinator& coord) const;
  [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }

 private:
  [[nodiscard]] static constexpr std::uint64_t mix(std::uint64_t bits) noexcept { return batch_engine{bits}(); }

  /// A Feistel network permutes the next power of two, and is applied until it lands on an example. At least eight bits
  /// keep the orders of a tiny data set evenly likely.
  [[nodiscard]] std::int64_t permute(std::int64_t index, std::uint64_t key) const noexcept;

  std::int64_t examples_;
  std::int64_t batch_size_;
  std::int64_t per_epoch_;
  std::int64_t epochs_;
  std::uint64_t seed_;
  bool drops_last_;
  std::int64_t rank_ = 0;
  std::int64_t replicas_ = 1;
  input_origin origin_;
  std::int64_t sought_ = 0;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/input/impl/shuffled_batches.ipp>
#endif
