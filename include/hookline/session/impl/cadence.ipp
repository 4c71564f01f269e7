#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/scan.hpp>

namespace hookline {

HOOKLINE_INLINE void every::check() const {
  if (is_finite(period_.count()) && period_.count() > 0) return;
  detail::fail("a period in time must be more than 0, and is {} s", period_.count());
}

}  // namespace hookline
