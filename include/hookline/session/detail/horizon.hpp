#pragma once

#include <hookline/support/config.hpp>

#include <atomic>
#include <cstdint>
#include <limits>

namespace hookline::detail {

/// The step after which the run loop must next leave its quiet path.
class horizon {
 public:
  [[nodiscard]] bool reached_by(std::int64_t step) const noexcept {
    return step >= step_.load(std::memory_order_relaxed);
  }

  /// Brings the next boundary forward to now. Any thread may call it, and so may a signal handler.
  void lower() noexcept;

  [[nodiscard]] bool was_lowered() const noexcept { return lowered_.load(std::memory_order_relaxed); }

  /// Makes `was_lowered` true, and leaves the step as it is.
  void flag() noexcept { lowered_ = true; }

  /// Called as a boundary starts, before it looks for what lowered the horizon.
  void acknowledge() noexcept { lowered_ = false; }

  /// Called as a boundary ends. The flag is read after the store, so a `lower` in between is never overwritten.
  void raise_to(std::int64_t step) noexcept;

 private:
  static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  static_assert(std::atomic<std::int64_t>::is_always_lock_free);

  std::atomic<std::int64_t> step_ = lowest;
  std::atomic<bool> lowered_ = false;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/horizon.ipp>
#endif
