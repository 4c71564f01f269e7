#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/support/count.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace hookline {

/// Means over some examples, read as `means["loss"_k]`.
template <key_name... Names>
struct metric_means : keyed_values<keyed<Names, double>...> {
  std::int64_t examples = 0;
};

/// One batch's means, as in `metrics(batch.size(), "loss"_k = loss)`. Each is a number, or a tensor that holds one.
template <key_name... Names, tensor... Ts>
[[nodiscard]] metric_means<Names...> metrics(count examples, const keyed<Names, Ts>&... means) {
  static_assert(keys<Names...>::are_distinct(), "hookline: a metric is given twice; rename or remove one");
  return {{{scalar_value(means.value)}...}, examples.at_least(0, "the number of examples in a batch")};
}

namespace detail {

template <class Means>
class weighted_sums {
  static_assert(std::is_void_v<Means>,
                "hookline: an evaluation must return hookline::metrics(examples, \"key\"_k = mean, ...)");
};

template <key_name... Names>
class weighted_sums<metric_means<Names...>> {
 public:
  void add(const metric_means<Names...>& batch) {
    if (batch.examples == 0) return;  // Its means are 0 / 0.
    ((sum_of<Names>() += batch[key<Names>{}] * static_cast<double>(batch.examples)), ...);
    sums_.examples += batch.examples;
  }

  [[nodiscard]] metric_means<Names...> means() const {
    if (sums_.examples == 0) fail("there is no data to evaluate: the input gave no examples");
    return {{{sums_[key<Names>{}] / static_cast<double>(sums_.examples)}...}, sums_.examples};
  }

 private:
  template <key_name Name>
  [[nodiscard]] double& sum_of() noexcept {
    return static_cast<keyed<Name, double>&>(sums_).value;
  }

  metric_means<Names...> sums_{};
};

template <class Measure, class State, class Batches>
using means_of = std::invoke_result_t<Measure&, const State&, std::ranges::range_reference_t<Batches>&>;

}  // namespace detail

/// A function `measure(const state&, batch)`, which returns `metrics(...)`.
template <class Measure, class State, class Batches>
concept measure_of = std::invocable<Measure&, const State&, std::ranges::range_reference_t<Batches>&>;

/// The means of `measure(model, batch)` over the batches, each weighted by its number of examples. It involves no
/// session, so it may be called between steps or from a hook. An input with no examples is an error.
template <class State, std::ranges::input_range Batches, measure_of<State, Batches> Measure>
[[nodiscard]] auto evaluate(const State& model, Batches&& batches, Measure&& measure, count most_batches = no_step) {
  auto left = most_batches.at_least(1, "the number of batches to evaluate");
  detail::weighted_sums<detail::means_of<Measure, State, Batches>> sums;
  for (auto&& batch : batches) {
    sums.add(measure(model, batch));
    if (--left == 0) break;
  }
  return sums.means();
}

}  // namespace hookline
