#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/support/count.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace hookline {

/// A value as a function of the global step alone, so it has nothing to save. It is a chain of stretches, each of which
/// starts from where the one before ended. After the last, the value stays as it is.
class schedule {
 public:
  /// A constant, and the start of a chain.
  schedule(double value) : final_value_{finite(value)} {}  // NOLINT(*-explicit-*): a number is a schedule.

  [[nodiscard]] schedule hold(count steps) const { return linear_to(final_value_, steps); }

  /// These two reach the target on the last of their steps.
  [[nodiscard]] schedule linear_to(double target, count steps) const { return with(shape::linear, target, steps); }
  [[nodiscard]] schedule cosine_to(double target, count steps) const { return with(shape::cosine, target, steps); }

  /// Multiplies by the factor after each period, so many times or for ever.
  [[nodiscard]] schedule step_decay(double factor, count period, count times = no_step) const {
    if (!is_finite(factor) || factor <= 0 || factor > 1) {
      detail::fail("a step decay's factor must be more than 0 and at most 1, and is {}", factor);
    }
    const auto length = period.at_least(1, "a step decay's period");
    const bool is_endless = times.at_least(0, "the number of decays") > no_step / length;
    const double target = final_value_ * std::pow(factor, static_cast<double>(times));
    return with(shape::stairs, target, is_endless ? no_step : times * length, factor, length);
  }

  /// Goes on with another schedule from its own first step, as a warm restart does.
  [[nodiscard]] schedule then(const schedule& next) const {
    if (length_ == no_step) detail::fail("nothing can follow a schedule that never ends; say how many times it decays");
    auto chain = *this;
    for (auto part : next.stretches_) {
      part.steps_before = chain.length_;
      chain.length_ += std::min(part.steps, no_step - chain.length_);
      chain.stretches_.push_back(part);
    }
    chain.final_value_ = next.final_value_;
    return chain;
  }

  /// The value for the step that reaches this global step, from 1.
  [[nodiscard]] double operator()(std::int64_t step) const noexcept {
    step = std::max<std::int64_t>(step, 1);
    if (step > length_) return final_value_;
    const auto has_begun = [step](const stretch& part) { return part.steps_before < step; };
    const auto& part = *(std::partition_point(stretches_.begin(), stretches_.end(), has_begun) - 1);
    return part.at(step - part.steps_before);
  }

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

    [[nodiscard]] double at(std::int64_t step) const noexcept {
      if (kind == shape::stairs) {
        const auto decays = (step - 1) / period;
        return from * std::pow(factor, static_cast<double>(decays));
      }
      const double done = static_cast<double>(step) / static_cast<double>(steps);
      const double left = kind == shape::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
      return to + ((from - to) * left);
    }
  };

  [[nodiscard]] static double finite(double value) {
    if (!is_finite(value)) detail::fail("a schedule's values must be finite, and one is {}", value);
    return value;
  }

  [[nodiscard]] schedule with(shape kind, double target, count steps, double factor = 1,
                              std::int64_t period = 1) const {
    schedule next{target};
    if (steps.at_least(0, "the number of steps in a schedule") > 0) {
      next.stretches_ = {{kind, final_value_, target, steps, factor, period}};
    }
    return then(next);
  }

  std::vector<stretch> stretches_;
  std::int64_t length_ = 0;
  double final_value_;
};

/// Rises in a straight line from 0, and reaches the peak on the last of these steps.
[[nodiscard]] inline schedule warm_up(double peak, count steps) { return schedule{0}.linear_to(peak, steps); }

/// Feeds each step a schedule's value under this key.
template <key_name Name>
class scheduled {
 public:
  explicit scheduled(schedule values) : values_{std::move(values)} {}

  [[nodiscard]] auto before_run(const auto& step) const { return feeds(key<Name>{} = values_(step.number())); }

 private:
  schedule values_;
};

}  // namespace hookline
