#pragma once

#include <hookline/hooks/detail/joint_evaluation.hpp>

#include <array>
#include <cstddef>
#include <exception>
#include <optional>
#include <span>
#include <vector>

namespace hookline::detail {

/// A replica that has measured nothing does not know how metrics are derived, so the others tell it the results.
inline void share_derived(session_control& session, std::span<double> values, std::span<const metric_rule> rules) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto known = rules[i].derive != nullptr ? std::array{values[i], 1.0} : std::array{0.0, 0.0};
    session.sum_over_replicas(known);
    if (known[1] > 0) values[i] = known[0] / known[1];
  }
}

HOOKLINE_INLINE std::optional<std::vector<double>> joint_evaluation::run(session_control& session, metric_sums& sums,
                                                                         own_share measure) {
  if (may_be_slow_) session.save_ahead();
  const auto began = session.clock().now();
  bool gives_up = false;
  const auto is_interrupted = [&] {
    const auto why = session.reason();
    return gives_up = (why == stop_reason::signal || why == stop_reason::time_limit) && session.can_postpone();
  };
  try {
    if (!is_interrupted()) measure(is_interrupted);
  } catch (const end_of_input&) {
    throw;  // The session refuses it, which it would not do from deferred work.
  } catch (...) {
    if (!session.can_postpone()) throw;
    session.after_boundary([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
    gives_up = true;
  }

  const bool was_slow = session.clock().now() - began >= seconds{1};
  std::array counts{gives_up ? 1.0 : 0.0, was_slow ? 1.0 : 0.0, sums.examples() == 0 ? 1.0 : 0.0};
  session.sum_over_replicas(counts);
  const auto [given_up, slow, empty] = counts;
  if (given_up > 0) {
    session.postpone();
    return std::nullopt;
  }
  may_be_slow_ = slow > 0;
  session.sum_over_replicas(sums.totals());
  auto values = sums.values();
  if (empty > 0) share_derived(session, values, sums.rules());
  return values;
}

}  // namespace hookline::detail
