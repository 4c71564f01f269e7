// A classifier with a planted fault: it takes the log of a softmax whose temperature falls, so that a few hundred steps
// in, a probability underflows to zero. Each mode looks at the run with another tool.

#include <hookline/hookline.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

namespace hl = hookline;
using namespace hl::literals;

constexpr std::size_t batch = 4;
constexpr std::size_t classes = 3;  // A point has as many coordinates, and its class is the largest of them.
using table = std::array<float, batch * classes>;
using square = std::array<float, classes * classes>;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (square, weights), (std::mt19937, rng));
};

namespace {

hl::tensor_view by_row(const table& values) { return {values.data(), {batch, classes}}; }

table draw_points(std::mt19937& rng) {
  table points{};
  for (float& x : points) x = std::uniform_real_distribution<float>{-1, 1}(rng);
  return points;
}

table one_hot_classes(const table& points) {
  table targets{};
  for (const float* row = points.data(); row != points.data() + points.size(); row += classes) {
    targets[std::max_element(row, row + classes) - points.data()] = 1;
  }
  return targets;
}

table logits_of(const square& weights, const table& points, float temperature) {
  table logits{};
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const float* point = &points[i / classes * classes];
    logits[i] = std::inner_product(point, point + classes, &weights[i % classes * classes], 0.F) / temperature;
  }
  return logits;
}

table softmax(table values) {
  for (float* row = values.data(); row != values.data() + values.size(); row += classes) {
    std::transform(row, row + classes, row,
                   [top = *std::max_element(row, row + classes)](float x) { return std::exp(x - top); });
    std::transform(row, row + classes, row,
                   [sum = std::accumulate(row, row + classes, 0.F)](float x) { return x / sum; });
  }
  return values;
}

table log_of(table values) {
  for (float& x : values) x = std::log(x);
  return values;
}

void descend(square& weights, const table& points, const table& probabilities, const table& targets) {
  for (std::size_t i = 0; i < targets.size(); ++i) {
    for (std::size_t j = 0; j < classes; ++j) {
      weights[(i % classes * classes) + j] -=
          0.05F * (probabilities[i] - targets[i]) * points[(i / classes * classes) + j];
    }
  }
}

// [step]
float learn(model& m, auto& step) {
  const table points = draw_points(m.rng);
  const table targets = one_hot_classes(points);
  const table logits = logits_of(m.weights, points, step["temperature"_k]);
  step.watch("logits", by_row(logits));
  const table probabilities = softmax(logits);
  step.watch("probabilities", by_row(probabilities));
  const table log_probabilities = log_of(probabilities);
  step.watch("log_probabilities", by_row(log_probabilities));

  const auto zone = step.trace("update");
  descend(m.weights, points, probabilities, targets);
  return -std::inner_product(targets.begin(), targets.end(), log_probabilities.begin(), 0.F) / batch;
}
// [/step]

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  model m{};
  const auto take_step = [&](auto& step) { return learn(m, step); };
  const hl::feed cooling{
      [](std::int64_t step) { return hl::feeds("temperature"_k = std::pow(0.99F, static_cast<float>(step))); }};

  if (mode == "prompt") {
    // [prompt]
    hl::cli_debugger debugger;
    debugger.add_tensor_filter("has_zero", [](const hl::debug_tensor& tensor) {
      const auto& view = tensor.value.view();
      for (std::size_t i = 0; i < view.size(); ++i) {
        if (hl::element_at(view, i) == 0) return true;
      }
      return false;
    });
    hl::monitored_session session{m, std::ref(debugger), cooling, hl::stop_at_step{1000}};
    return session.train(take_step).exit_code();
    // [/prompt]
  }
  if (mode == "record") {
    // [record]
    hl::monitored_session session{
        m, hl::dumping_debugger{"dumps", hl::every_steps{100}, {.watch = ".*probabilities|loss|weights"}},
        hl::profiler{"logs", hl::every_steps{100}}, cooling, hl::stop_at_step{1000}};
    return session.train(take_step).exit_code();
    // [/record]
  }
  if (mode == "hunt") {
    // [hunt]
    try {
      auto session =
          hl::monitored_training_session(m, {.checkpoint_dir = "run", .save_checkpoint = hl::every_steps{100}}, cooling,
                                         hl::nan_guard<"loss">{}, hl::stop_at_step{1000});
      return session.train(take_step).exit_code();
    } catch (const hl::non_finite_error& failure) {
      const auto found =
          hl::hunt_non_finite(m, {.checkpoint_dir = "run", .bad_step = failure.step()}, take_step, cooling);
      fmt::print("{}\n{}\n", failure.what(), found.message);
      return 1;
    }
    // [/hunt]
  }
  fmt::print(stderr, "usage: planted_fault prompt | record | hunt\n");
  return 2;
} catch (const hl::error& failure) {
  hl::log(hl::log_level::error, "{}", failure.what());
  return 1;
}
