#pragma once

#include <hookline/replicas/detail/aggregating_reducer.hpp>
#include <hookline/replicas/detail/agreement.hpp>
#include <hookline/replicas/detail/lock_step_reducer.hpp>
#include <hookline/replicas/replica_options.hpp>

#include <memory>
#include <utility>

namespace hookline::detail {

/// Checks the options, and chooses the reducer that they call for.
[[nodiscard]] inline std::shared_ptr<agreement> make_agreement(communicator& group, const replica_options& options,
                                                               count num_tokens) {
  const aggregation_rules rules{
      options.replicas_to_aggregate.value_or(group.size()).at_least(1, "replicas_to_aggregate"),
      num_tokens.at_least(0, "num_tokens"), options.max_lag.at_least(1, "max_lag")};
  if (!is_finite(options.timeout.count()) || options.timeout.count() <= 0) {
    fail("the replicas' timeout must be more than 0, and is {} s", options.timeout.count());
  }
  const auto shortfall = rules.to_aggregate - group.size();
  if (rules.tokens != 0 && rules.tokens < shortfall) {
    fail("{} replicas with {} tokens cannot supply {} gradients; num_tokens must be 0, or at least {}", group.size(),
         rules.tokens, rules.to_aggregate, shortfall);
  }
  std::unique_ptr<reducer> updates;
  if (rules.tokens == 0 && shortfall >= 0) {
    updates = std::make_unique<lock_step_reducer>(group, rules.to_aggregate);
  } else {
    updates = std::make_unique<aggregating_reducer>(group, rules, options.timeout);
  }
  return std::make_shared<agreement>(
      group, std::move(updates), rules.to_aggregate, options.timeout,
      fmt::format("replicas_to_aggregate = {} and num_tokens = {}", rules.to_aggregate, rules.tokens));
}

}  // namespace hookline::detail
