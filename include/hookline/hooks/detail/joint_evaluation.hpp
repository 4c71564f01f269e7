#pragma once

#include <hookline/hooks/detail/metric_sums.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <optional>
#include <vector>

namespace hookline::detail {

[[nodiscard]] bool holds_on_any_replica(session_control& session, bool holds_here);

/// Has the replicas evaluate their shares and reach one result, without holding up a save.
class joint_evaluation {
 public:
  /// Adds this replica's batches to the sums. It asks its argument after each batch whether to give up.
  using own_share = function_ref<void(function_ref<bool()> is_interrupted)>;

  /// Returns the metrics, or nothing if a signal or an error has postponed the calling hook.
  [[nodiscard]] std::optional<std::vector<double>> run(session_control& session, metric_sums& sums, own_share measure);

 private:
  bool may_be_slow_ = true;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/joint_evaluation.ipp>
#endif
