#pragma once

#include <hookline/hooks/metric_watch.hpp>
#include <hookline/session/control.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace hookline {

/// Saves a checkpoint whenever a metric is among the best so far, and keeps those beyond `max_to_keep`.
/// `best_checkpoint(directory, metric)` finds the best of them.
template <key_name Metric>
class keep_best : public detail::metric_watch<Metric> {
 public:
  std::vector<double> state;  ///< The values of the kept checkpoints, best first.

  explicit keep_best(better direction, count checkpoints = 1)
      : detail::metric_watch<Metric>{"keep_best", direction},
        keep_{static_cast<std::size_t>(checkpoints.at_least(1, "the number of best checkpoints to keep"))} {}

  void after_create_session(session_control& session, coordinator& coord) {
    detail::metric_watch<Metric>::after_create_session(session, coord);
    if (session.is_chief() && session.options().checkpoint_dir.empty()) {
      detail::fail("keep_best has nowhere to keep a checkpoint: give the session a checkpoint_dir");
    }
  }

  void after_evaluation(session_control& session, const auto& means) {
    const double value = this->value_in(means, session.global_step());
    if (!is_finite(value)) return;
    const auto place = std::find_if(state.begin(), state.end(),
                                    [&](double kept) { return detail::beats(this->direction_, value, kept); });
    if (static_cast<std::size_t>(place - state.begin()) >= keep_) return;
    state.insert(place, value);
    state.resize(std::min(state.size(), keep_));
    session.request_save({std::string{Metric.view()}, value, this->direction_ == better::higher, keep_});
  }

 private:
  std::size_t keep_;
};

}  // namespace hookline
