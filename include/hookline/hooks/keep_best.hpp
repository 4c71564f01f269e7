#pragma once

#include <hookline/hooks/detail/metric_watch.hpp>
#include <hookline/session/session.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace hookline {

/// All of keep_best that does not depend on the metric's key.
class basic_keep_best : public detail::metric_watch {
 public:
  std::vector<double> state;  ///< The values of the kept checkpoints, best first.

  /// The best is saved even by a session that saves nothing else.
  static void begin(session_control& session) { session.allow_scored_saves(); }

  void after_create_session(session_control& session, coordinator& coord);

 protected:
  basic_keep_best(std::string_view metric, better direction, count checkpoints);

  void note(session_control& session, double value);

 private:
  std::size_t keep_;
};

/// Saves a checkpoint whenever a metric is among the best so far, and keeps those beyond `max_to_keep`.
/// `best_checkpoint(directory, metric)` finds the best of them.
template <key_name Metric>
class keep_best : public basic_keep_best {
 public:
  using watches = keys<Metric.text>;

  explicit keep_best(better direction, count checkpoints = 1)
      : basic_keep_best{Metric.view(), direction, checkpoints} {}

  void after_evaluation(session_control& session, const auto& means) { note(session, means[key<Metric>{}]); }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/keep_best.ipp>
#endif
