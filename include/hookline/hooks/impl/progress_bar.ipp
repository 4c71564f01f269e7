#pragma once

#include <hookline/hooks/progress_bar.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

namespace hookline {
namespace detail {

/// Such as "42s", "3m07s" or "26h05m".
[[nodiscard]] inline std::string duration_text(seconds length) {
  const auto whole = std::llround(std::min(length.count(), 1e12));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace detail

HOOKLINE_INLINE basic_progress_bar::basic_progress_bar()
    : basic_progress_bar{every{seconds{terminal_width() ? 0.2 : 30}}} {}

HOOKLINE_INLINE basic_progress_bar::basic_progress_bar(hookline::cadence when) : cadence{when} {}

HOOKLINE_INLINE void basic_progress_bar::begin(session_control& session) {
  if (!session.is_chief()) cadence = never;
  session.on_close([] { keep_status_line(); });
}

HOOKLINE_INLINE void basic_progress_bar::after_create_session(session_control& session, coordinator& /*coord*/) {
  first_step_ = shown_step_ = session.global_step();
  start_ = session.clock().now();
}

HOOKLINE_INLINE void basic_progress_bar::end(session_control& session) {
  if (session.is_chief() && session.global_step() > shown_step_) show(session, {});
}

HOOKLINE_INLINE void basic_progress_bar::show_step(session_control& session, std::string_view values) {
  show(session, values);
  if (const auto last = session.last_step(); last > session.global_step()) session.wake_at(*last);
}

HOOKLINE_INLINE void basic_progress_bar::show(const session_control& session, std::string_view values) {
  const auto step = shown_step_ = session.global_step();
  const auto elapsed = session.clock().now() - start_;
  const double rate = elapsed.count() > 0 ? static_cast<double>(step - first_step_) / elapsed.count() : 0;
  const auto columns = terminal_width();

  std::string line = fmt::format("step {}", step);
  std::string left;
  if (const auto last = session.last_step(); last && *last >= step && *last > 0) {
    const double done = static_cast<double>(step) / static_cast<double>(*last);
    line += fmt::format("/{} {}{:.0f}%", *last, columns ? bar(done) : "", std::floor(100 * done));
    if (rate > 0 && step < *last && !session.stop_requested())
      left = ", " + detail::duration_text(seconds{static_cast<double>(*last - step) / rate}) + " left";
  }
  line += fmt::format(", {:.{}f} steps/s{}{}{}", rate, rate < 100 ? 2 : 0, left, values.empty() ? "" : ", ", values);

  if (!columns) return detail::log_info("{}", line);
  show_status_line(line);
}

HOOKLINE_INLINE std::string basic_progress_bar::bar(double done) {
  constexpr int width = 16;
  return fmt::format("[{:#<{}}{:.<{}}] ", "", static_cast<int>(done * width), "",
                     width - static_cast<int>(done * width));
}

}  // namespace hookline
