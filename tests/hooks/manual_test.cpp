// The examples in docs/evaluation.md.

#include <random>

#include "counters.hpp"

namespace {

/// Estimates the mean of noisy samples.
struct averaged_model {
  BOOST_HANA_DEFINE_STRUCT(averaged_model, (double, weights), (double, average), (std::mt19937, rng));

  void learn(double rate) { weights += rate * (std::normal_distribution<double>{5, 1}(rng)-weights); }
};

auto squared_error(double estimate, double truth) {
  return hl::metrics(1, "loss"_k = (estimate - truth) * (estimate - truth));
}

// [watcher]
struct stop_at_target {
  using watches = hl::keys<"loss">;

  void after_evaluation(auto& session, const auto& metrics) const {
    if (metrics["loss"_k] < 0.01) session.request_stop();
  }
};
// [/watcher]

}  // namespace

TEST_CASE("the manual's moving average, plateau and watcher find a mean together") {
  const captured_log log;
  const std::array held_out{5.0};
  averaged_model m{0, 0, std::mt19937{1}};
  // [together]
  hl::monitored_session session{
      m,
      hl::moving_average{m.average, m.weights, {.decay = 0.99}},
      hl::evaluator{hl::every_steps{100}, m.average, held_out, squared_error},
      hl::reduce_on_plateau<"rate", "loss">{hl::warm_up(0.5, 50), hl::better::lower, {.factor = 0.5, .patience = 2}},
      stop_at_target{},
      hl::stop_at_step{10'000}};
  const auto result = session.train([&](auto& step) { m.learn(step["rate"_k]); });
  // [/together]
  CHECK(result.reason == hl::stop_reason::requested);
  CHECK(m.average == Approx(5).margin(0.1));
}
