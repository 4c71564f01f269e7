#pragma once

#include <hookline/hooks/schedule.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>

namespace hookline {

HOOKLINE_INLINE schedule::schedule(double value) : final_value_{finite(value)} {}

HOOKLINE_INLINE schedule schedule::hold(count steps) const { return linear_to(final_value_, steps); }

HOOKLINE_INLINE schedule schedule::linear_to(double target, count steps) const {
  return with(shape::linear, target, steps);
}

HOOKLINE_INLINE schedule schedule::cosine_to(double target, count steps) const {
  return with(shape::cosine, target, steps);
}

HOOKLINE_INLINE schedule schedule::step_decay(double factor, count period, count times) const {
  if (!is_finite(factor) || factor <= 0 || factor > 1) {
    detail::fail("a step decay's factor must be more than 0 and at most 1, and is {}", factor);
  }
  const auto length = period.at_least(1, "a step decay's period");
  const bool is_endless = times.at_least(0, "the number of decays") > no_step / length;
  const double target = final_value_ * std::pow(factor, static_cast<double>(times));
  return with(shape::stairs, target, is_endless ? no_step : times * length, factor, length);
}

HOOKLINE_INLINE schedule schedule::then(const schedule& next) const {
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

HOOKLINE_INLINE schedule schedule::at_pace(const epoch_pace& pace) const {
  const auto in_steps = [&](std::int64_t batches) {
    if (batches == no_step) return no_step;
    const auto rest = ((batches % pace.batches * pace.steps) + pace.batches - 1) / pace.batches;
    return (batches / pace.batches * pace.steps) + rest;
  };
  schedule paced{final_value_};
  paced.stretches_ = stretches_;
  for (auto& part : paced.stretches_) {
    part.steps = in_steps(part.steps);
    part.period = in_steps(part.period);
  }
  return schedule{final_value_}.then(paced);
}

HOOKLINE_INLINE double schedule::operator()(std::int64_t step) const noexcept {
  step = std::max<std::int64_t>(step, 1);
  if (step > length_) return final_value_;
  const auto has_begun = [step](const stretch& part) { return part.steps_before < step; };
  const auto& part = *(std::partition_point(stretches_.begin(), stretches_.end(), has_begun) - 1);
  return part.at(step - part.steps_before);
}

HOOKLINE_INLINE bool schedule::is_warming_up(std::int64_t step) const noexcept {
  double highest = (*this)(1);
  std::int64_t first_at_highest = 0;
  const auto consider = [&](std::int64_t turning_point) {
    if ((*this)(turning_point) <= highest) return;
    highest = (*this)(turning_point);
    first_at_highest = turning_point;
  };
  for (const auto& part : stretches_) {
    consider(part.steps_before + 1);
    if (part.to > part.from) consider(part.steps_before + part.steps);
  }
  if (length_ != no_step) consider(length_ + 1);
  return step <= first_at_highest || (*this)(step) > (*this)(step - 1);
}

HOOKLINE_INLINE double schedule::stretch::at(std::int64_t step) const noexcept {
  if (kind == shape::stairs) {
    const auto decays = (step - 1) / period;
    return from * std::pow(factor, static_cast<double>(decays));
  }
  const double done = static_cast<double>(step) / static_cast<double>(steps);
  const double left = kind == shape::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
  return to + ((from - to) * left);
}

HOOKLINE_INLINE double schedule::finite(double value) {
  if (!is_finite(value)) detail::fail("a schedule's values must be finite, and one is {}", value);
  return value;
}

HOOKLINE_INLINE schedule schedule::with(shape kind, double target, count steps, double factor,
                                        std::int64_t period) const {
  schedule next{target};
  if (steps.at_least(0, "the number of steps in a schedule") > 0) {
    next.stretches_ = {{kind, final_value_, target, steps, factor, period}};
  }
  return then(next);
}

HOOKLINE_INLINE schedule warm_up(double peak, count steps) { return schedule{0}.linear_to(peak, steps); }

HOOKLINE_INLINE std::string schedule::text() const {
  constexpr std::array shapes{"a line", "a cosine", "stairs"};
  std::string text;
  for (const auto& part : stretches_) {
    text += fmt::format("{} from {} to {} in {} steps", shapes.at(static_cast<std::size_t>(part.kind)), part.from,
                        part.to, part.steps);
    text +=
        part.kind == shape::stairs ? fmt::format(" (times {} every {}), then ", part.factor, part.period) : ", then ";
  }
  return fmt::format("{}{}", text, final_value_);
}

}  // namespace hookline
