#pragma once

#include <hookline/hooks/detail/metric_watch.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

namespace hookline {
namespace detail {

HOOKLINE_INLINE bool beats(better direction, double value, double rival, double margin) noexcept {
  return direction == better::higher ? value - rival > margin : rival - value > margin;
}

HOOKLINE_INLINE double finite_and_not_negative(double value, std::string_view what) {
  if (!is_finite(value) || value < 0) fail("{} must be finite and not negative, and is {}", what, value);
  return value;
}

HOOKLINE_INLINE void plateau::note(double value, better direction, double min_delta) noexcept {
  const bool improves = is_finite(value) && (!level || beats(direction, value, *level, min_delta));
  if (improves) level = value;
  evaluations = improves ? 0 : evaluations + 1;
}

HOOKLINE_INLINE metric_watch::metric_watch(std::string_view hook, std::string_view metric, better direction)
    : state_name{fmt::format("{}/{}", hook, metric)},
      state_arguments{direction == better::lower ? "better::lower" : "better::higher"},
      metric_{metric},
      direction_{direction} {}

HOOKLINE_INLINE void metric_watch::note_report_at(std::int64_t step) {
  if (std::exchange(last_step_, step) == step) {
    fail("'{}' was reported twice at step {}; give each evaluator its own keys, or set is_watched to false on one",
         metric_, step);
  }
}

HOOKLINE_INLINE bool metric_watch::is_from_another_run(const session_control& session) const {
  if (session.is_branch() && session.is_chief())
    log_info("'{}' starts afresh, since its best is another run's", state_name);
  return session.is_branch();
}

}  // namespace detail

HOOKLINE_INLINE void state_traits<detail::plateau>::save(const detail::plateau& value, state_writer& writer) {
  writer.write("level", value.level);
  writer.write("evaluations", value.evaluations);
}

HOOKLINE_INLINE void state_traits<detail::plateau>::restore(detail::plateau& value, state_reader& reader) {
  reader.read("level", value.level);
  reader.read("evaluations", value.evaluations);
}

}  // namespace hookline
