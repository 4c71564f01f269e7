#pragma once

#include <hookline/hooks/detail/joint_evaluation.hpp>

#include <array>
#include <exception>
#include <optional>
#include <span>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE bool holds_on_any_replica(session_control& session, bool holds_here) {
  std::array count{holds_here ? 1.0 : 0.0};
  session.sum_over_replicas(count);
  return count[0] > 0;
}

HOOKLINE_INLINE std::optional<std::vector<double>> joint_evaluation::run(session_control& session, metric_sums& sums,
                                                                         own_share measure) {
  if (holds_on_any_replica(session, may_be_slow_)) session.save_ahead();
  const auto began = session.clock().now();
  bool gives_up = false;
  const auto is_interrupted = [&] {
    const auto why = session.reason();
    return gives_up = (why == stop_reason::signal || why == stop_reason::time_limit) && session.can_postpone();
  };
  try {
    if (!is_interrupted()) session.run_read_only([&] { measure(is_interrupted); });
  } catch (const end_of_input&) {
    throw;  // The session refuses it, which it would not do from deferred work.
  } catch (...) {
    if (!session.can_postpone()) throw;
    session.after_boundary([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
    gives_up = true;
  }

  const bool was_slow = session.clock().now() - began >= seconds{1};
  if (holds_on_any_replica(session, gives_up)) {
    session.postpone();
    return std::nullopt;
  }
  may_be_slow_ = was_slow;
  return sums.join([&](std::span<double> numbers) { session.sum_over_replicas(numbers); });
}

}  // namespace hookline::detail
