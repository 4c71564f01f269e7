#pragma once

#include <hookline/support/detail/wait.hpp>

#include <algorithm>
#include <optional>
#include <thread>

namespace hookline::detail {

/// Paces a wait. It yields at first, and then sleeps for a small part of the time that it has waited.
class backoff {
 public:
  /// Returns how long it has waited, or nothing while that is too short to matter.
  std::optional<seconds> pause() const {
    const auto waited = steady_now() - start_;
    if (waited < seconds{0.002}) {
      std::this_thread::yield();
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::min(waited / 64, seconds{0.001}));
    return waited;
  }

 private:
  seconds start_ = steady_now();
};

}  // namespace hookline::detail
