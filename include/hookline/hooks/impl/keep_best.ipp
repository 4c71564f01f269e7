#pragma once

#include <hookline/hooks/keep_best.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE void basic_keep_best::after_create_session(session_control& session, coordinator& coord) {
  metric_watch::after_create_session(session, coord);
  if (is_from_another_run(session)) state.clear();
  if (session.is_chief() && session.options().checkpoint_dir.empty()) {
    detail::fail("keep_best has nowhere to keep a checkpoint: give the session a checkpoint_dir");
  }
}

HOOKLINE_INLINE basic_keep_best::basic_keep_best(std::string_view metric, better direction, count checkpoints)
    : metric_watch{"keep_best", metric, direction},
      keep_{static_cast<std::size_t>(checkpoints.at_least(1, "the number of best checkpoints to keep"))} {}

HOOKLINE_INLINE void basic_keep_best::note(session_control& session, double value) {
  note_report_at(session.global_step());
  if (!is_finite(value)) return;
  const auto place =
      std::find_if(state.begin(), state.end(), [&](double kept) { return detail::beats(direction_, value, kept); });
  if (static_cast<std::size_t>(place - state.begin()) >= keep_) return;
  state.insert(place, value);
  state.resize(std::min(state.size(), keep_));
  session.request_save({std::string{metric_}, value, direction_ == better::higher, keep_});
}

}  // namespace hookline
