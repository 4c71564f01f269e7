#pragma once

#include <hookline/hooks/detail/metric_sums.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/scan.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void derive_metrics(std::span<double> metrics, std::span<const metric_rule> rules) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (rules[i].derive != nullptr) metrics[i] = rules[i].derive(metrics);
  }
}

HOOKLINE_INLINE metric_sums::metric_sums(std::size_t metrics) : totals_(1 + (2 * metrics)), rules_(metrics) {}

HOOKLINE_INLINE void metric_sums::add(std::int64_t examples, std::span<const double> means,
                                      std::span<const metric_rule> rules) {
  totals_[0] += static_cast<double>(examples);
  for (std::size_t i = 0; i < means.size(); ++i) {
    rules_[i].derive = rules[i].derive;
    const double weight = rules[i].weight.value_or(static_cast<double>(examples));
    if (!is_finite(weight) || weight < 0) fail("a metric's weight must be finite and not negative, and is {}", weight);
    if (weight == 0) continue;
    totals_[1 + (2 * i)] += means[i] * weight;
    totals_[2 + (2 * i)] += weight;
  }
}

HOOKLINE_INLINE std::int64_t metric_sums::examples() const noexcept { return static_cast<std::int64_t>(totals_[0]); }

HOOKLINE_INLINE std::vector<metric_rule> metric_sums::rules() const {
  auto rules = rules_;
  for (std::size_t i = 0; i < rules.size(); ++i) rules[i].weight = totals_[2 + (2 * i)];
  return rules;
}

HOOKLINE_INLINE std::vector<double> metric_sums::values() const {
  if (examples() == 0) fail("there is no data to evaluate: the input gave no examples");
  std::vector<double> values(rules_.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = totals_[1 + (2 * i)] / totals_[2 + (2 * i)];
  derive_metrics(values, rules_);
  return values;
}

HOOKLINE_INLINE std::vector<double> metric_sums::join(function_ref<void(std::span<double>)> sum) {
  totals_.push_back(examples() == 0 ? 1 : 0);
  sum(totals_);
  const bool is_any_empty = totals_.back() > 0;
  totals_.pop_back();
  auto joined = values();
  // A replica that has measured nothing does not know how metrics are derived, so the others tell it the results.
  for (std::size_t i = 0; is_any_empty && i < joined.size(); ++i) {
    auto known = rules_[i].derive != nullptr ? std::array{joined[i], 1.0} : std::array{0.0, 0.0};
    sum(known);
    if (known[1] > 0) joined[i] = known[0] / known[1];
  }
  return joined;
}

}  // namespace hookline::detail
