#pragma once

#include <hookline/support/count.hpp>

#include <optional>

namespace hookline {

/// Where an estimator stops. Give at most one of the two. With neither,
/// training goes on until the input ends or a hook stops it.
struct train_limit {
  std::optional<count> steps{};      ///< So many more steps.
  std::optional<count> max_steps{};  ///< Up to this global step.
};

}  // namespace hookline
