#pragma once

#include <hookline/session/options.hpp>
#include <hookline/session/run_status.hpp>

#include <cstdint>

namespace hookline::detail {

/// Counts the recoveries that get no further, and paces them.
class retry_policy {
 public:
  explicit retry_policy(recovery_options options) noexcept;

  /// Counts an attempt to recover from a failure after this step, and returns whether it is allowed.
  [[nodiscard]] bool try_again(std::int64_t step) noexcept;

  /// The attempts since the run last got further than before.
  [[nodiscard]] std::int64_t attempts() const noexcept { return attempts_; }

  /// Waits before the present attempt, and gives up waiting if the run is asked to stop.
  void back_off(clock& time, const run_status& status) const;

 private:
  recovery_options options_;
  std::int64_t attempts_ = 0;
  std::int64_t furthest_failure_ = -1;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/retry_policy.ipp>
#endif
