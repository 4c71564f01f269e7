#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

/// A value as a function of the global step alone, so it has nothing to save. It is a chain of stretches, each of which
/// starts from where the one before ended. After the last, the value stays as it is.
class schedule {
 public:
  /// A constant, and the start of a chain.
  schedule(double value);  // NOLINT(*-explicit-*): a number is a schedule.

  /// Keeps the value for so many steps.
  [[nodiscard]] schedule hold(count steps) const;

  /// Moves in a straight line, and reaches the target on the last of these steps.
  [[nodiscard]] schedule linear_to(double target, count steps) const;
  /// Moves along half a cosine wave, and reaches the target on the last of these steps.
  [[nodiscard]] schedule cosine_to(double target, count steps) const;

  /// Multiplies by the factor after each period, so many times or for ever.
  [[nodiscard]] schedule step_decay(double factor, count period, count times = no_step) const;

  /// Goes on with another schedule from its own first step, as a warm restart does.
  [[nodiscard]] schedule then(const schedule& next) const;

  /// The same values at the same points of each epoch, for lengths that were counted in batches.
  [[nodiscard]] schedule at_pace(const epoch_pace& pace) const;

  /// The value for the step that reaches this global step, from 1.
  [[nodiscard]] double operator()(std::int64_t step) const noexcept;

  /// Whether the value rises in this step, or has yet to reach its highest for the first time.
  [[nodiscard]] bool is_warming_up(std::int64_t step) const noexcept;

  /// The stretches as text, which differs between any two schedules.
  [[nodiscard]] std::string text() const;

 private:
  enum class shape : std::uint8_t { linear, cosine, stairs };

  struct stretch {
    shape kind;
    double from;
    double to;
    std::int64_t steps;
    double factor;
    std::int64_t period;
    std::int64_t steps_before = 0;

    [[nodiscard]] double at(std::int64_t step) const noexcept;
  };

  [[nodiscard]] static double finite(double value);

  [[nodiscard]] schedule with(shape kind, double target, count steps, double factor = 1, std::int64_t period = 1) const;

  std::vector<stretch> stretches_;
  std::int64_t length_ = 0;
  double final_value_;
};

/// Rises in a straight line from 0, and reaches the peak on the last of these steps.
[[nodiscard]] schedule warm_up(double peak, count steps);

/// Feeds each step a schedule's value under this key.
template <key_name Name>
class scheduled {
 public:
  std::string state_name = std::string{"scheduled/"}.append(Name.view());
  std::string state_arguments;

  explicit scheduled(schedule values) : state_arguments{values.text()}, values_{std::move(values)} {}

  /// For a schedule whose lengths are `batches.steps_in_epochs(n)`. It follows the examples, so after a change of the
  /// batch size it goes on from the same point of the same epoch.
  scheduled(schedule values, const auto& batches) : scheduled{std::move(values)} { order_ = batches.order(); }

  void after_create_session(session_control& session, coordinator& /*coord*/) {
    if (order_.examples == 0) return;
    session.follow_input(order_);
    shift_ = session.pace().shift;
    if (!std::exchange(is_paced_, true)) values_ = values_.at_pace(session.pace());
  }

  [[nodiscard]] auto before_run(const auto& step) const { return feeds(key<Name>{} = values_(step.number() - shift_)); }

 private:
  schedule values_;
  input_order order_;
  std::int64_t shift_ = 0;
  bool is_paced_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/schedule.ipp>
#endif
