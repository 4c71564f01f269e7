#pragma once

#include <hookline/support/config.hpp>

#include <torch/optim/optimizer.h>

#include <algorithm>

namespace hookline {
namespace detail {

/// Rates of 0 would lose their ratios. This one moves no weight either.
inline constexpr double nearly_zero = 1e-200;

[[nodiscard]] inline double highest_rate(const torch::optim::Optimizer& optimizer) {
  double highest = 0;
  for (const auto& group : optimizer.param_groups()) highest = std::max(highest, group.options().get_lr());
  return highest;
}

[[nodiscard]] inline double share_of(const torch::optim::OptimizerParamGroup& group, double highest) {
  return highest > 0 ? group.options().get_lr() / highest : 1;
}

}  // namespace detail

/// Gives this rate to the parameter group that has the highest, and scales the others' so that they keep their ratios
/// to it. Call it in the step, with a function of the global step.
inline void set_learning_rate(torch::optim::Optimizer& optimizer, double rate) {
  auto& groups = optimizer.param_groups();
  if (groups.size() == 1) return groups.front().options().set_lr(rate);
  // A group that was added while the rate was 0 has no ratio to the others, and joins the highest.
  const auto is_at_zero = [](const auto& group) { return group.options().get_lr() == detail::nearly_zero; };
  if (std::any_of(groups.begin(), groups.end(), is_at_zero)) {
    for (auto& group : groups) group.options().set_lr(std::min(group.options().get_lr(), detail::nearly_zero));
  }
  const auto highest = detail::highest_rate(optimizer);
  const auto is_lower = [&](const auto& group) { return detail::share_of(group, highest) != 1; };
  if (rate == 0 && std::any_of(groups.begin(), groups.end(), is_lower)) rate = detail::nearly_zero;
  for (auto& group : groups) group.options().set_lr(rate * detail::share_of(group, highest));
  optimizer.defaults().set_lr(rate);
}

}  // namespace hookline
