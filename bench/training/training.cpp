// The estimator beside the session under it, and the moving average beside hand-written loops.

#include <hookline/hookline.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;

namespace {

/// Two rivals take turns, so that both meet the same load. Returns the times of the turn with the median ratio.
std::pair<double, double> race(int turns, const auto& first, const auto& second) {
  std::vector<std::pair<double, double>> times(turns);
  for (auto& turn : times) turn = {first(), second()};
  std::ranges::sort(times, {}, [](const auto& turn) { return turn.first / turn.second; });
  return times[turns / 2];
}

/// About 20 ns. It is out of line so that both loops run the same code for it: inlined, g++ 12 keeps its sum in a
/// vector register, an integer register or memory as the surroundings fall, and that choice alone can double its time.
[[gnu::noinline]] double update(double& weight, std::int64_t batch) {
  for (int i = 0; i < 10; ++i) weight = (weight * 0.5) + static_cast<double>(batch & 7);
  return weight;
}

struct tiny_model {
  static double make() { return 1; }
  static double train(double& weight, auto& /*step*/, std::int64_t batch) { return update(weight, batch); }
};

constexpr auto batches = std::views::iota(std::int64_t{0});

double session_seconds(std::int64_t steps, hl::cadence period) {
  const hl::detail::temporary_directory directory;
  return bench::seconds([&] {
    double weight = tiny_model::make();
    auto session = hl::monitored_training_session(
        weight, {.checkpoint_dir = directory.path(), .save_summaries = period, .log_step_count = period},
        hl::stop_at_step{steps}, hl::nan_guard<"loss">{}, hl::log_values<"loss">{period});
    session.train(batches, [&](auto& step, std::int64_t batch) { return tiny_model::train(weight, step, batch); });
  });
}

double estimator_seconds(std::int64_t steps, hl::cadence period) {
  const hl::detail::temporary_directory directory;
  return bench::seconds([&] {
    const hl::estimator estimator{tiny_model{}, directory.path(), {.save_summaries = period, .log_step_count = period}};
    estimator.train(batches, {.max_steps = steps});
  });
}

void compare_estimator(std::string_view name, hl::cadence period) {
  constexpr std::int64_t steps = 1'000'000;
  const auto [session, estimator] =
      race(101, [&] { return session_seconds(steps, period); }, [&] { return estimator_seconds(steps, period); });
  bench::report(fmt::format("session {}", name), session / steps * 1e9);
  bench::report(fmt::format("estimator {}", name), estimator / steps * 1e9);
}

using layers = std::vector<std::vector<float>>;

[[gnu::noinline]] void plain_loop(layers& averages, const layers& weights) {
  for (std::size_t layer = 0; layer < weights.size(); ++layer) {
    for (std::size_t i = 0; i < weights[layer].size(); ++i) {
      averages[layer][i] += 0.001F * (weights[layer][i] - averages[layer][i]);
    }
  }
}

[[gnu::always_inline]] inline void update_block(float* __restrict average, const float* __restrict weight) {
  for (int i = 0; i < 32; ++i) average[i] += 0.001F * (weight[i] - average[i]);
}

/// What someone who cares would write: the widest vectors, for sizes that are a multiple of 32.
[[gnu::noinline]] void tuned_loop(layers& averages, const layers& weights) {
  for (std::size_t layer = 0; layer < weights.size(); ++layer) {
    hl::detail::with_best_vectors(
        [to = averages[layer].data(), from = weights[layer].data(), size = weights[layer].size()] {
          for (std::size_t i = 0; i < size; i += 32) update_block(to + i, from + i);
        });
  }
}

void compare_average(std::string_view name, std::size_t layer_size) {
  constexpr std::size_t depth = 4;
  const auto updates = std::max<std::size_t>(3, 100'000'000 / depth / layer_size);
  const layers weights(depth, std::vector<float>(layer_size, 1));
  layers averages = weights;
  hl::monitored_session session{averages, hl::moving_average{averages, weights}};
  session.run([] {});  // The first update is a copy.
  const auto nanoseconds_a_weight = [&](const auto& update_all) {
    for (auto& layer : averages) std::fill(layer.begin(), layer.end(), 0.F);
    const double seconds = bench::seconds([&] {
      for (std::size_t i = 0; i < updates; ++i) update_all();
    });
    return seconds * 1e9 / static_cast<double>(updates * depth * layer_size);
  };
  const auto hook = [&] { return nanoseconds_a_weight([&] { session.run([] {}); }); };
  const auto plain = race(5, hook, [&] { return nanoseconds_a_weight([&] { plain_loop(averages, weights); }); });
  const auto tuned = race(15, hook, [&] { return nanoseconds_a_weight([&] { tuned_loop(averages, weights); }); });
  bench::report(fmt::format("hook {}", name), tuned.first);
  bench::report(fmt::format("plain {}", name), plain.second / plain.first);
  bench::report(fmt::format("tuned {}", name), tuned.second / tuned.first);
}

}  // namespace

/// With the arguments "session STEPS" or "estimator STEPS", it runs just that, for callgrind.
int main(int argc, char** argv) {
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  if (argc == 3) {
    const auto run = argv[1] == std::string_view{"session"} ? session_seconds : estimator_seconds;
    run(std::stoll(argv[2]), hl::every_steps{100});
    return 0;
  }
  compare_estimator("quiet", hl::every_steps{100'000});
  compare_estimator("default", hl::every_steps{100});
  compare_average("4k", 1024);
  compare_average("200k", 51'200);
  compare_average("32M", 8'000'000);
}
