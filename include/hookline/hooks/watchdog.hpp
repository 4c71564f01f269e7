#pragma once

#include <hookline/session/control.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

namespace hookline {

/// Reports, once, each step that has not finished within the limit. It watches from a thread of its own, so it costs
/// the loop nothing. `on_hang(step)` runs on that thread, and may abort the process for a supervisor to restart.
class watchdog {
 public:
  explicit watchdog(seconds limit, std::function<void(std::int64_t step)> on_hang = {})
      : limit_{every{limit}.period()}, on_hang_{std::move(on_hang)} {}

  void begin(session_control& session) {
    session.on_close([this] { alarm_.reset(); });
  }

  void after_create_session(session_control& session, coordinator& /*coord*/) {
    alarm_.reset();
    note_progress(session);
    alarm_ = session.clock().make_alarm([this, &session] { look(session); });
    next_look_ = alarm_.get();
    next_look_->set(since_ + (limit_ / looks_per_limit));
  }

 private:
  static constexpr int looks_per_limit = 8;

  void note_progress(const session_control& session) {
    step_ = session.global_step();
    since_ = session.clock().now();
    reported_ = false;
  }

  void look(const session_control& session) {
    const auto now = session.clock().now();
    if (session.global_step() != step_) {
      note_progress(session);
    } else if (now - since_ >= limit_ && !std::exchange(reported_, true)) {
      detail::log_warning("step {} has not finished after {:.3g} s", step_ + 1, (now - since_).count());
      if (on_hang_) on_hang_(step_ + 1);
    }
    next_look_->set(now + (limit_ / looks_per_limit));
  }

  seconds limit_;
  std::function<void(std::int64_t)> on_hang_;
  std::int64_t step_ = 0;
  seconds since_{};
  bool reported_ = false;
  alarm* next_look_ = nullptr;  ///< For the watching thread, since `alarm_` is cleared before that thread is joined.
  std::shared_ptr<alarm> alarm_;
};

}  // namespace hookline
