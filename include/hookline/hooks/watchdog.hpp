#pragma once

#include <hookline/session/session.hpp>
#include <hookline/support/clock.hpp>

#include <cstdint>
#include <functional>
#include <memory>

namespace hookline {

/// Reports, once, each step that has not finished within the limit. It watches from a thread of its own, so it costs
/// the loop nothing. `on_hang(step)` runs on that thread, and may abort the process for a supervisor to restart.
class watchdog {
 public:
  explicit watchdog(seconds limit, std::function<void(std::int64_t step)> on_hang = {});

  void begin(session_control& session);

  void after_create_session(session_control& session, coordinator& /*coord*/);

 private:
  static constexpr int looks_per_limit = 8;

  void note_progress(const session_control& session);

  void look(const session_control& session);

  seconds limit_;
  std::function<void(std::int64_t)> on_hang_;
  std::int64_t step_ = 0;
  seconds since_{};
  bool reported_ = false;
  alarm* next_look_ = nullptr;  ///< For the watching thread, since `alarm_` is cleared before that thread is joined.
  std::shared_ptr<alarm> alarm_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/watchdog.ipp>
#endif
