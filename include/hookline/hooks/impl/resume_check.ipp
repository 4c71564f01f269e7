#pragma once

#include <hookline/hooks/resume_check.hpp>
#include <hookline/summary/run_tail.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

/// One launch's check. It reads the earlier launch's events one logged step ahead of training.
class basic_resume_check::comparison {
 public:
  comparison(const basic_resume_check& hook, session_writer* writer)
      : names_{hook.names_}, summaries_{hook.summaries_}, writer_{writer} {
    if (writer == nullptr || !writer->is_on() || summaries_.is_never()) {
      writer_ = nullptr;
    } else if (const auto directory = writer->directory(); !directory.empty()) {
      read([&] { tail_.emplace(directory); });
    }
  }

  void start(session_control& session) {
    const bool is_launch = !std::exchange(has_started_, true);
    if (is_checking_ && matched_ > 0) report_matches();
    is_checking_ = is_launch && session.repeats_earlier_steps();
    is_first_step_ = session.was_restored();
    resumed_at_ = session.global_step();
    first_step_ = session.options().initial_step + 1;
    if (is_checking_ && tail_) {
      read([&] { tail_->seek(resumed_at_ + 1); });
      look_ahead(resumed_at_ + 1, events_per_look);
    }
    if (!is_checking_) stop();
    if (is_first_step_) session.wake_at(resumed_at_ + 1);
    coming_step_ = resumed_at_ + 1;
  }

  [[nodiscard]] bool expects(std::string_view name) const noexcept {
    return logged_step_ == coming_step_ &&
           std::any_of(logged_.begin(), logged_.end(), [name](const named& one) { return one.name == name; });
  }

  void observe(std::string_view name, float value) { observed_.push_back({name, value}); }

  void finish_step(session_control& session) {
    const auto step = session.global_step();
    const auto observed = std::exchange(observed_, {});
    if (!session.repeats_earlier_steps()) {
      if (is_first_step_ && writer_ != nullptr) writer_->log_message(may_differ, step);
      stop();
    }
    is_first_step_ = false;
    if (is_checking_ && logged_step_ == step) compare(observed, step);
    if (!is_checking_) return;
    if (logged_step_ <= step) look_ahead(step + 1, events_per_look);
    if (logged_.empty() && !tail_) return finish(session);
    coming_step_ = std::max(logged_step_, step + 1);
    session.wake_at(coming_step_);
  }

  void finish(const session_control& session) {
    if (is_checking_ && !is_first_step_ && session.repeats_earlier_steps()) {
      if (matched_ > 0) {
        report_matches();
      } else {
        detail::log_info(
            "the resume had nothing to check: no earlier launch logged the loss at the steps taken after {}",
            resumed_at_);
      }
    }
    stop();
  }

 private:
  struct named {
    std::string_view name;
    float value = 0;
  };

  /// A launch that took another course says so in its event file, since the next may return to the checkpoint's.
  static constexpr std::string_view may_differ = "hookline: from here on, this launch may differ from its checkpoint's";
  /// So many take well under a millisecond. If they hold nothing to compare, the hook reads on when training gets
  /// there.
  static constexpr std::int64_t events_per_look = 500;

  /// A file that cannot be read ends the check, and nothing else.
  void read(detail::function_ref<void()> work) {
    try {
      work();
    } catch (const error&) {
      tail_.reset();
      ahead_ = nullptr;
    }
  }

  void stop() {
    is_checking_ = false;
    logged_.clear();
    tail_.reset();
    ahead_ = nullptr;
  }

  [[nodiscard]] bool is_summary_step(std::int64_t step) const noexcept {
    return summaries_.counts_time() || step == first_step_ || summaries_.first_after(step - 1) == step;
  }

  /// Gathers the values of the first step from `from` on that has any. If the budget runs out before that step, it
  /// leaves the last step that it read in `logged_step_`.
  void look_ahead(std::int64_t from, std::int64_t budget) {
    logged_.clear();
    logged_step_ = from;
    read([&] {
      for (; tail_; ahead_ = nullptr, --budget) {
        if (ahead_ == nullptr) ahead_ = tail_->next();
        if (ahead_ == nullptr) return tail_.reset();
        const auto step = ahead_->step;
        if (ahead_->session && ahead_->session->status == session_status::start && step <= logged_step_) {
          logged_.clear();
          logged_step_ = from;
        }
        if (ahead_->log_message == may_differ && step > resumed_at_ && (logged_.empty() || step <= logged_step_)) {
          logged_.clear();
          tail_.reset();
        } else if (step > logged_step_ && (!logged_.empty() || budget <= 0)) {
          if (logged_.empty()) logged_step_ = step - 1;
          return;
        } else if (step >= logged_step_) {
          logged_step_ = step;
          if (is_summary_step(step)) take_values(*ahead_);
        }
      }
    });
  }

  void take_values(const event& source) {
    for (const auto& value : source.values) {
      const auto name = std::find(names_.begin(), names_.end(), value.tag);
      if (name != names_.end() && value.scalar) logged_.push_back({*name, *value.scalar});
    }
  }

  [[nodiscard]] static bool is_same(float first, float second) noexcept {
    return std::bit_cast<std::uint32_t>(first) == std::bit_cast<std::uint32_t>(second) ||
           (first_nan(first) && first_nan(second));
  }

  /// The earlier value of an output, unless it matches. The step may have used the tag too, so any value may match.
  [[nodiscard]] const named* mismatch_of(const named& output) const noexcept {
    const named* other = nullptr;
    for (const auto& earlier : logged_) {
      if (earlier.name != output.name) continue;
      if (is_same(earlier.value, output.value)) return nullptr;
      other = &earlier;
    }
    return other;
  }

  void compare(const std::vector<named>& observed, std::int64_t step) {
    const auto differs = [this](const named& output) { return mismatch_of(output) != nullptr; };
    // Only a difference is worth a pass over all the rest, to make sure that no later START abandoned those values.
    if (tail_ && std::any_of(observed.begin(), observed.end(), differs)) {
      bool has_skipped = true;
      read([&] { has_skipped = tail_->skip_abandoned(step); });
      if (has_skipped) {
        ahead_ = nullptr;
        look_ahead(step, no_step);
        if (logged_step_ != step) return;
      }
    }
    for (const auto& output : observed) {
      if (const auto* earlier = mismatch_of(output)) {
        warn_of(output, earlier->value, step);
        return stop();
      }
      if (!expects(output.name)) continue;
      if (matched_++ == 0) first_matched_ = step;
      last_matched_ = step;
    }
  }

  void warn_of(const named& output, float earlier, std::int64_t step) const {
    const double now = output.value;
    const double before = earlier;
    const double scale = std::max(std::abs(now), std::abs(before));
    detail::log_warning(
        "the run that resumed at step {} differs at step {}: '{}' is {}, and was {} before the restart, a relative "
        "difference of {:.2g}. The likely causes are something that steps carry over and the state does not hold, a "
        "step that walks an unordered_map of the state (a restore changes its order), a GPU's rounding, or a change to "
        "the program or its data. verify_resume can tell the first three apart",
        resumed_at_, step, output.name, output.value, earlier, scale > 0 ? std::abs(now - before) / scale : scale);
  }

  void report_matches() const {
    detail::log_info("the resumed run repeats the earlier launch: {} {} matched, from step {} to step {}", matched_,
                     matched_ == 1 ? "value" : "values", first_matched_, last_matched_);
  }

  std::span<const std::string_view> names_;
  hookline::cadence summaries_;
  session_writer* writer_;
  std::optional<run_tail> tail_;
  const event* ahead_ = nullptr;  // Read from the tail, and not yet used.
  std::vector<named> logged_;
  std::vector<named> observed_;
  std::int64_t logged_step_ = 0;
  std::int64_t coming_step_ = 0;  // The next on which the hook is due.
  std::int64_t resumed_at_ = 0;
  std::int64_t first_step_ = 0;
  std::int64_t matched_ = 0;
  std::int64_t first_matched_ = 0;
  std::int64_t last_matched_ = 0;
  bool has_started_ = false;
  bool is_checking_ = false;
  bool is_first_step_ = false;
};

HOOKLINE_INLINE basic_resume_check::basic_resume_check(std::span<const std::string_view> names,
                                                       hookline::cadence summaries) noexcept
    : names_{names}, summaries_{summaries} {}

HOOKLINE_INLINE basic_resume_check::basic_resume_check(const basic_resume_check&) = default;
HOOKLINE_INLINE basic_resume_check::basic_resume_check(basic_resume_check&&) noexcept = default;
HOOKLINE_INLINE basic_resume_check& basic_resume_check::operator=(const basic_resume_check&) = default;
HOOKLINE_INLINE basic_resume_check& basic_resume_check::operator=(basic_resume_check&&) noexcept = default;
HOOKLINE_INLINE basic_resume_check::~basic_resume_check() = default;

HOOKLINE_INLINE void basic_resume_check::begin_with(session_control& session, session_writer* writer) {
  comparison_ = session.is_chief() ? std::make_shared<comparison>(*this, writer) : nullptr;
}

HOOKLINE_INLINE void basic_resume_check::after_create_session(session_control& session, coordinator& /*coord*/) {
  if (comparison_) comparison_->start(session);
}

HOOKLINE_INLINE bool basic_resume_check::fetches_now(std::string_view output) const noexcept {
  return comparison_ && comparison_->expects(output);
}

HOOKLINE_INLINE void basic_resume_check::observe(std::string_view name, double value) {
  comparison_->observe(name, static_cast<float>(value));
}

HOOKLINE_INLINE void basic_resume_check::between_runs(session_control& session) {
  if (comparison_) comparison_->finish_step(session);
}

HOOKLINE_INLINE void basic_resume_check::end(session_control& session) {
  if (comparison_) comparison_->finish(session);
}

}  // namespace hookline
