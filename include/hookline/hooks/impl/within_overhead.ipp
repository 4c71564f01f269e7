#pragma once

#include <hookline/hooks/within_overhead.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>

namespace hookline {

HOOKLINE_INLINE within_overhead::within_overhead(double share) : share_{share} {
  if (is_finite(share) && share > 0 && share < 1) return;
  detail::fail("within_overhead takes a share between 0 and 1, such as 0.01 for 1%, and was given {}", share);
}

HOOKLINE_INLINE seconds within_overhead::gap_after(const save_cost& cost) const noexcept {
  return std::max({shortest_gap, 10 * cost.writing, (cost.blocked + cost.cpu) / share_});
}

}  // namespace hookline
