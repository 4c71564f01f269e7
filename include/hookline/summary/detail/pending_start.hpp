#pragma once

#include <hookline/support/config.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace hookline::detail {

/// A START record that waits for the first event after it, so that a writer with nothing to say stays unused.
class pending_start {
 public:
  /// If one is still waiting then nothing was written since, and the lower step abandons all that either would.
  void arm(std::int64_t step) noexcept { step_ = std::min(step, step_.value_or(step)); }
  void disarm() noexcept { step_.reset(); }
  [[nodiscard]] bool is_armed() const noexcept { return step_.has_value(); }

  /// The step of the START that must go before an event. A session log about an earlier step needs none.
  [[nodiscard]] std::optional<std::int64_t> take_before(std::int64_t step, bool is_session_log) noexcept {
    return step_ && is_session_log && step < *step_ ? std::nullopt : take();
  }

  [[nodiscard]] std::optional<std::int64_t> take() noexcept { return std::exchange(step_, std::nullopt); }

 private:
  std::optional<std::int64_t> step_;
};

}  // namespace hookline::detail
