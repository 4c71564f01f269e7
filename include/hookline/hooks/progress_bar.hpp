#pragma once

#include <hookline/hooks/value_text.hpp>
#include <hookline/session/control.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

namespace hookline {
namespace detail {

/// Such as "42s", "3m07s" or "26h05m".
[[nodiscard]] inline std::string duration_text(seconds length) {
  const auto whole = std::llround(std::min(length.count(), 1e12));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

class progress_display {
 public:
  hookline::cadence cadence;

  progress_display() : progress_display{every{seconds{terminal_width() ? 0.2 : 30}}} {}
  explicit progress_display(hookline::cadence when) : cadence{when} {}

  void begin(session_control& session) {
    if (!session.is_chief()) cadence = never;
    session.on_close([] { keep_status_line(); });
  }

  void after_create_session(session_control& session, coordinator& /*coord*/) {
    first_step_ = shown_step_ = session.global_step();
    start_ = session.clock().now();
  }

  void end(session_control& session) {
    values_.clear();  // They are from an earlier step.
    if (session.is_chief() && session.global_step() > shown_step_) show(session);
  }

 protected:
  void show(const session_control& session) {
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
        left = ", " + duration_text(seconds{static_cast<double>(*last - step) / rate}) + " left";
    }
    line += fmt::format(", {:.{}f} steps/s{}{}{}", rate, rate < 100 ? 2 : 0, left, values_.empty() ? "" : ", ", values_);

    if (!columns) return log_info("{}", line);
    show_status_line(line);
  }

  std::string values_;

 private:
  [[nodiscard]] static std::string bar(double done) {
    constexpr int width = 16;
    return fmt::format("[{:#<{}}{:.<{}}] ", "", static_cast<int>(done * width), "",
                     width - static_cast<int>(done * width));
  }


  std::int64_t first_step_ = 0;
  std::int64_t shown_step_ = 0;
  seconds start_{};
};

}  // namespace detail

/// Shows the step, the rate, the time left and these outputs. On a terminal that is one line, redrawn five times a
/// second; anywhere else it is a log line every 30 seconds.
template <key_name... Names>
class progress_bar : public detail::progress_display {
 public:
  using fetches = keys<Names...>;

  progress_bar() = default;
  explicit progress_bar(hookline::cadence when) : progress_display{when} {}

  void after_run(auto& step, const auto& values) {
    values_ = detail::values_text<Names...>(values);
    show(step.session());
    if (const auto last = step.session().last_step(); last > step.number()) step.session().wake_at(*last);
  }
};

}  // namespace hookline
