#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>
#include <limits>

namespace hookline {

/// What one replica reads of an order. It may differ between launches that have the same order.
struct input_part {
  std::int64_t rank = 0;
  std::int64_t replicas = 1;
  std::int64_t epochs = std::numeric_limits<std::int64_t>::max();  ///< Where it stops.

  /// Where this rank's part of a batch of this size begins and ends. The chief's part is never empty.
  [[nodiscard]] std::int64_t begin_in(std::int64_t size) const noexcept;
  [[nodiscard]] std::int64_t end_in(std::int64_t size) const noexcept;
};

/// How an input goes through its examples, epoch after epoch.
struct input_order {
  std::int64_t examples = 0;
  std::int64_t batch_size = 0;
  std::uint64_t seed = 0;
  bool drops_last = false;  ///< Whether each epoch leaves out its short last batch.
  input_part part{};

  /// The batches in an epoch from this example on.
  [[nodiscard]] std::int64_t batches_from(std::int64_t example) const noexcept;

  /// The examples in the whole batch that starts with this one.
  [[nodiscard]] std::int64_t size_from(std::int64_t example) const noexcept;

  /// It does not compare the parts.
  [[nodiscard]] bool operator==(const input_order& other) const noexcept;
};

/// Where an input took up its present order. The default is the start of the run.
struct input_origin {
  /// A batch's position, less the one that it would have had if the whole run had used this order.
  std::int64_t shift = 0;
  std::int64_t epoch = 0;    ///< The epoch in which the order was taken up.
  std::int64_t example = 0;  ///< How many of that epoch's examples had been read by then.
};

/// How a run's steps line up with the epochs of its input.
struct epoch_pace {
  std::int64_t shift = 0;    ///< The epochs end at this step plus multiples of `steps`.
  std::int64_t batches = 1;  ///< So many batches...
  std::int64_t steps = 1;    ///< ...take so many steps.

  friend bool operator==(const epoch_pace&, const epoch_pace&) = default;
};

/// Where a batch lies in an order.
struct batch_place {
  std::int64_t epoch;
  std::int64_t first_example;
};

/// Where the batch at this position lies. The position must not be before the origin.
[[nodiscard]] batch_place place_of(const input_order& order, const input_origin& origin,
                                   std::int64_t position) noexcept;

/// The origin with which an input goes on in another order, after this many batches. It goes on with the next example,
/// unless the seed or the number of examples has changed, which starts a new epoch.
[[nodiscard]] input_origin change_order(const input_order& before, const input_origin& origin, std::int64_t position,
                                        const input_order& now) noexcept;

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/input_order.ipp>
#endif
