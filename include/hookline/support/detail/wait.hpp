#pragma once

#include <hookline/support/duration.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace hookline::detail {

[[nodiscard]] inline seconds steady_now() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

/// Waits until `done()`, or until steady_now() reaches the deadline, however far off. Returns `done()`.
template <class Predicate>
bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, seconds deadline,
                Predicate done) {
  constexpr seconds longest_wait{86'400};
  for (auto left = deadline - steady_now(); !done() && left.count() > 0; left = deadline - steady_now()) {
    changed.wait_for(lock, std::chrono::ceil<std::chrono::nanoseconds>(std::min(left, longest_wait)));
  }
  return done();
}

}  // namespace hookline::detail
