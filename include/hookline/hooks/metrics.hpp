#pragma once

#include <hookline/hooks/detail/metric_sums.hpp>
#include <hookline/session/cadence.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/support/count.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>

namespace hookline {

/// Means over some examples, read as `means["loss"_k]`.
template <key_name... Names>
struct metric_means : keyed_values<keyed<Names, double>...> {
  std::int64_t examples = 0;
  std::array<detail::metric_rule, sizeof...(Names)> rules{};  ///< How `evaluate` joins them with other batches'.
};

/// A mean over something other than the examples, such as tokens.
struct weighted_mean {
  double mean;
  double weight;
};

/// A metric with a weight of its own, as in `"loss"_k = weighted(loss, tokens)`.
template <tensor Mean, tensor Weight>
[[nodiscard]] weighted_mean weighted(const Mean& mean, const Weight& weight) {
  return {scalar_value(mean), scalar_value(weight)};
}

namespace detail {

/// Takes metrics to plain numbers and back.
template <class Means>
struct metric_list {
  static_assert(std::is_void_v<Means>,
                "hookline: an evaluation must return hookline::metrics(examples, \"key\"_k = mean, ...)");
};

template <key_name... Names>
struct metric_list<metric_means<Names...>> {
  using means = metric_means<Names...>;
  static constexpr std::size_t size = sizeof...(Names);

  [[nodiscard]] static std::array<double, size> values_of(const means& given) { return {given[key<Names>{}]...}; }

  [[nodiscard]] static means from(std::span<const double> values, std::int64_t examples = 0,
                                  std::span<const metric_rule> rules = {}) {
    [[maybe_unused]] auto next = values.begin();
    means made{{{(static_cast<void>(Names), *next++)}...}, examples};
    std::ranges::copy(rules, made.rules.begin());
    return made;
  }

  /// Sets one metric's rule, and returns its value if that is known yet.
  template <class T>
  static double take(const T& given, metric_rule& rule) {
    if constexpr (tensor<T>) {
      return scalar_value(given);
    } else if constexpr (std::same_as<T, weighted_mean>) {
      rule.weight = given.weight;
      return given.mean;
    } else {
      static_assert(std::is_empty_v<T> && std::default_initializable<T> && std::is_invocable_r_v<double, T, means>,
                    "hookline: a metric is a number, a tensor that holds one, hookline::weighted(mean, weight), or a "
                    "lambda that captures nothing and takes the means");
      rule.derive = [](std::span<const double> values) { return static_cast<double>(T{}(from(values))); };
      return 0;
    }
  }
};

template <class Measure, class State, class Batches>
using means_of = std::invoke_result_t<Measure&, const State&, std::ranges::range_reference_t<Batches>&>;

/// Adds each batch's metrics to the sums, until the batches end or `is_enough()` says so after one.
template <class State, class Batches, class Measure>
void add_batches(metric_sums& sums, const State& model, Batches& batches, Measure& measure, auto&& is_enough) {
  // A range-for would take a DataLoader's own `begin`, which refuses to follow a pass that ended early.
  for (auto place = std::ranges::begin(batches); place != std::ranges::end(batches); ++place) {
    auto&& batch = *place;
    const auto means = measure(model, batch);
    sums.add(means.examples, metric_list<means_of<Measure, State, Batches>>::values_of(means), means.rules);
    if (is_enough()) break;
  }
}

}  // namespace detail

/// One batch's metrics, as in `metrics(batch.size(), "loss"_k = loss)`. Each is a mean over the examples, as a number
/// or a tensor that holds one; or `weighted(mean, weight)`; or a lambda that works it out from the means and from the
/// derived metrics before it.
template <key_name... Names, class... Ts>
[[nodiscard]] metric_means<Names...> metrics(count examples, const keyed<Names, Ts>&... given) {
  static_assert(keys<Names.text...>::are_distinct(), "hookline: a metric is given twice; rename or remove one");
  using list = detail::metric_list<metric_means<Names...>>;
  std::array<detail::metric_rule, list::size> rules{};
  [[maybe_unused]] auto rule = rules.begin();
  std::array<double, list::size> values{list::take(given.value, *rule++)...};
  detail::derive_metrics(values, rules);
  return list::from(values, examples.at_least(0, "the number of examples in a batch"), rules);
}

/// A function `measure(const state&, batch)`, which returns `metrics(...)`.
template <class Measure, class State, class Batches>
concept measure_of = std::invocable<Measure&, const State&, std::ranges::range_reference_t<Batches>&>;

/// The metrics of `measure(model, batch)` over all the batches. It involves no session, so it may be called between
/// steps or from a hook. An input with no examples is an error.
template <class State, std::ranges::input_range Batches, measure_of<State, Batches> Measure>
[[nodiscard]] auto evaluate(const State& model, Batches&& batches, Measure&& measure, count most_batches = no_step) {
  using list = detail::metric_list<detail::means_of<Measure, State, Batches>>;
  auto left = most_batches.at_least(1, "the number of batches to evaluate");
  detail::metric_sums sums{list::size};
  detail::add_batches(sums, model, batches, measure, [&] { return --left == 0; });
  return list::from(sums.values(), sums.examples(), sums.rules());
}

/// The same over the batches of all the replicas in a `replica_group`, which must all call this at the same point. Some
/// of them may have no examples.
template <class Group, class State, std::ranges::input_range Batches, measure_of<State, Batches> Measure>
  requires requires(Group& group, std::span<double> numbers) { group.sum(numbers); }
[[nodiscard]] auto evaluate(Group& group, const State& model, Batches&& batches, Measure&& measure) {
  using list = detail::metric_list<detail::means_of<Measure, State, Batches>>;
  detail::metric_sums sums{list::size};
  detail::add_batches(sums, model, batches, measure, [] { return false; });
  const auto values = sums.join([&](std::span<double> numbers) { group.sum(numbers); });
  return list::from(values, sums.examples(), sums.rules());
}

}  // namespace hookline
