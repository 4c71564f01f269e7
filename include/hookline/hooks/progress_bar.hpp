#pragma once

#include <hookline/hooks/detail/value_text.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/session/session.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline {

/// All of progress_bar that does not depend on the keys.
class basic_progress_bar {
 public:
  hookline::cadence cadence;

  basic_progress_bar();
  explicit basic_progress_bar(hookline::cadence when);

  void begin(session_control& session);

  void after_create_session(session_control& session, coordinator& /*coord*/);

  void end(session_control& session);

 protected:
  /// Shows the step just taken, and asks to be called for the last one.
  void show_step(session_control& session, std::string_view values);

 private:
  void show(const session_control& session, std::string_view values);

  [[nodiscard]] static std::string bar(double done);

  std::int64_t first_step_ = 0;
  std::int64_t shown_step_ = 0;
  seconds start_{};
};

/// Shows the step, the rate, the time left and these outputs. On a terminal that is one line, redrawn five times a
/// second; anywhere else it is a log line every 30 seconds.
template <key_name... Names>
class progress_bar : public basic_progress_bar {
 public:
  using fetches = keys<Names.text...>;

  progress_bar() = default;
  explicit progress_bar(hookline::cadence when) : basic_progress_bar{when} {}

  void after_run(auto& step, const auto& values) { show_step(step.session(), detail::values_text<Names...>(values)); }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/progress_bar.ipp>
#endif
