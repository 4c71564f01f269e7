#pragma once

#include <hookline/support/config.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace hookline::detail {

/// How one metric's values are joined over batches.
struct metric_rule {
  std::optional<double> weight{};  ///< Without one, the number of examples.
  /// If it is set, the metric is no mean, but this function of all the metrics.
  double (*derive)(std::span<const double> metrics) = nullptr;
};

/// Works out the derived metrics, in order.
void derive_metrics(std::span<double> metrics, std::span<const metric_rule> rules);

/// The weighted sums of some metrics over batches.
class metric_sums {
 public:
  explicit metric_sums(std::size_t metrics);

  /// A batch or a metric of no weight counts for nothing, since its mean is 0 / 0.
  void add(std::int64_t examples, std::span<const double> means, std::span<const metric_rule> rules);

  [[nodiscard]] std::int64_t examples() const noexcept;

  /// Each metric's whole weight, and its function if a batch has given one.
  [[nodiscard]] std::vector<metric_rule> rules() const;

  /// The means and the derived metrics. It throws if there were no examples.
  [[nodiscard]] std::vector<double> values() const;

  /// Adds every other replica's sums to these, and returns their `values`. `sum` sums numbers over the replicas.
  [[nodiscard]] std::vector<double> join(function_ref<void(std::span<double>)> sum);

 private:
  std::vector<double> totals_;  ///< The examples, and then each metric's sum and weight.
  std::vector<metric_rule> rules_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/metric_sums.ipp>
#endif
