#pragma once

// For tests that write their own steps and hooks.

#include <hookline/hookline.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "checks.hpp"

using namespace hl::literals;

/// What `act(group)` returns on each replica.
template <class Act>
auto on_each(int replicas, const Act& act) {
  std::vector<std::invoke_result_t<const Act&, hl::replica_group&>> results(static_cast<std::size_t>(replicas));
  hl::thread_replicas{replicas}.run(
      [&](hl::replica_group& group) { results[static_cast<std::size_t>(group.rank())] = act(group); });
  return results;
}

/// The mean of the indices' squares, which is NaN if there are none.
inline double mean_square(const std::vector<std::int64_t>& indices) {
  double sum = 0;
  for (const auto index : indices) sum += static_cast<double>(index * index);
  return sum / static_cast<double>(indices.size());
}
