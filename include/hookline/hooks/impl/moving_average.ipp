#pragma once

#include <hookline/hooks/moving_average.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void check_decay(double decay) {
  if (!is_finite(decay) || decay < 0 || decay > 1)
    fail("a moving average's decay must be from 0 to 1, and is {}", decay);
}

HOOKLINE_INLINE void check_average(state_ref average, state_ref weights, state_ref saved) {
  const auto sorted_addresses = [](state_ref source) {
    std::vector<std::uintptr_t> addresses;
    for (const auto& entry : entries_of(source)) addresses.push_back(reinterpret_cast<std::uintptr_t>(entry.view.data));
    std::sort(addresses.begin(), addresses.end());
    return addresses;
  };
  const auto of_weights = sorted_addresses(weights);
  const auto of_saved = sorted_addresses(saved);
  for (const auto& entry : entries_of(average)) {
    const auto address = reinterpret_cast<std::uintptr_t>(entry.view.data);
    if (address == 0 || !is_floating(entry.view.type)) continue;
    if (std::binary_search(of_weights.begin(), of_weights.end(), address)) {
      fail("the moving average shares its memory with the weights ('{}'); make it a deep copy", entry.name);
    }
    if (!entry.owner && !std::binary_search(of_saved.begin(), of_saved.end(), address)) {
      fail("the moving average would be lost at a resume ('{}'); make it a member of the session's state", entry.name);
    }
  }
}

}  // namespace hookline::detail
