#pragma once

#include <hookline/session/input_order.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <string>

namespace hookline::detail {

/// Whether an order is usable. A checkpoint may hold anything.
[[nodiscard]] bool has_batches(const input_order& order) noexcept;

/// How far a run has got through its input. Checkpoints hold it.
struct input_progress {
  std::int64_t position = 0;    ///< The batches that `train` has consumed.
  std::int64_t length = 0;      ///< The batches in the range that it read, if that has a size.
  std::int64_t first_step = 0;  ///< The global step at which the run began.
  input_order order{};          ///< It has no examples until the session has been shown one.
  input_origin origin{};

  /// Takes up an order after so many batches. It returns whether that is a change, which it logs.
  bool follow(const input_order& now, std::int64_t batches);

  /// A clause on how much of its epoch has been read after so many batches. It is empty at an epoch's end.
  [[nodiscard]] std::string unfinished_epoch(std::int64_t batches) const;

  /// All but the position, which has an entry of its own.
  [[nodiscard]] state_parts parts();
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/input_progress.ipp>
#endif
