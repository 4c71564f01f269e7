#pragma once

#include <hookline/hooks/detail/value_text.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {
namespace detail {

template <key_name... Names>
using logged_numbers = keyed_values<keyed<Names, double>...>;

/// Makes a line from the step and the outputs, which it gets as doubles: `values["loss"_k]`.
template <key_name... Names>
using log_formatter = std::function<std::string(std::int64_t step, const logged_numbers<Names...>& values)>;

/// Logs a step's values, with the time since the line before.
class timed_log {
 public:
  void write(std::int64_t step, std::string_view values, seconds now);

 private:
  seconds last_time_ = forever;
};

}  // namespace detail

/// Logs these outputs on a cadence, and on a run's first step.
template <key_name... Names>
class log_values {
 public:
  using fetches = keys<Names.text...>;

  hookline::cadence cadence;

  /// A formatter makes the whole line, from the step and the values as doubles.
  explicit log_values(hookline::cadence when = every_steps{100}, detail::log_formatter<Names...> formatter = {})
      : cadence{when}, formatter_{std::move(formatter)} {}

  void after_create_session(session_control& session, coordinator& /*coord*/) const {
    session.wake_at_first_step(cadence);
  }

  /// Replicas take the same steps, so the chief speaks for them all.
  void begin(const session_control& session) noexcept {
    if (!session.is_chief()) cadence = never;
  }

  void after_run(auto& step, const auto& values) {
    if constexpr ((tensor<decltype(values[key<Names>{}])> && ...)) {
      if (formatter_)
        return detail::log_info("{}", formatter_(step.number(), {{scalar_value(values[key<Names>{}])}...}));
    } else if (formatter_) {
      detail::fail("a log_values with a formatter can log only numbers");
    }
    log_.write(step.number(), detail::values_text<Names...>(values), step.session().clock().now());
  }

 private:
  detail::log_formatter<Names...> formatter_;
  detail::timed_log log_;
};

/// Logs the last step's values of these scalar outputs when the run ends. Any step may be the last, so it reads them
/// on every one.
template <key_name... Names>
class log_last_values {
 public:
  using fetches = keys<Names.text...>;

  log_last_values() = default;
  explicit log_last_values(detail::log_formatter<Names...> formatter) : formatter_{std::move(formatter)} {}

  void after_run(auto& step, const auto& values) {
    step_ = step.number();
    last_ = {{scalar_value(values[key<Names>{}])}...};
  }

  void end(const session_control& session) const {
    if (step_ == 0 || !session.is_chief()) return;
    detail::log_info("{}", formatter_ ? formatter_(step_, last_)
                                      : fmt::format("step {}: {}", step_, detail::values_text<Names...>(last_)));
  }

 private:
  detail::log_formatter<Names...> formatter_;
  detail::logged_numbers<Names...> last_{};
  std::int64_t step_ = 0;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/log_values.ipp>
#endif
