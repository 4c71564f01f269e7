#pragma once

#include <hookline/session/detail/retry_policy.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

HOOKLINE_INLINE retry_policy::retry_policy(recovery_options options) noexcept : options_{options} {}

HOOKLINE_INLINE bool retry_policy::try_again(std::int64_t step) noexcept {
  if (step > furthest_failure_) attempts_ = 0;
  furthest_failure_ = std::max(furthest_failure_, step);
  return attempts_++ < options_.max_attempts;
}

HOOKLINE_INLINE void retry_policy::back_off(clock& time, const run_status& status) const {
  constexpr seconds longest{60};
  constexpr seconds slice{0.1};
  auto left = options_.first_delay;
  for (auto attempt = attempts_; attempt > 1 && left < longest; --attempt) left *= 2;
  for (; left.count() > 0 && !status.is_stopping(); left -= slice) time.sleep_for(std::min(left, slice));
}

}  // namespace hookline::detail
