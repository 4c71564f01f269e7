// The smallest complete trainer: logistic regression on made-up data, with plain arrays.

#include <hookline/hookline.hpp>

#include <cmath>
#include <numeric>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;
using namespace std::chrono_literals;

// [state]
struct model {  // everything that a resumed run needs
  BOOST_HANA_DEFINE_STRUCT(model, (std::vector<float>, weights), (float, bias), (std::mt19937, rng));
};
// [/state]

namespace {

model make_model() { return {std::vector<float>(8), 0, std::mt19937{1}}; }

/// A random point. Its class is whether its coordinates sum to more than 0.
std::vector<float> draw_point(std::mt19937& rng) {
  std::vector<float> point(8);
  for (float& x : point) x = std::uniform_real_distribution<float>{-1, 1}(rng);
  return point;
}

bool is_positive(const std::vector<float>& point) { return std::accumulate(point.begin(), point.end(), 0.F) > 0; }

float logit(const model& m, const std::vector<float>& point) {
  return std::inner_product(point.begin(), point.end(), m.weights.begin(), m.bias);
}

float sgd(model& m, std::int64_t step) {
  const auto point = draw_point(m.rng);
  const float sign = is_positive(point) ? 1 : -1;
  const float margin = sign * logit(m, point);
  const float change = sign / (1 + std::exp(margin)) / std::sqrt(static_cast<float>(step));
  for (std::size_t i = 0; i < point.size(); ++i) m.weights[i] += change * point[i];
  m.bias += change;
  return std::log1p(std::exp(-margin));
}

float accuracy(const model& m) {
  std::mt19937 rng{2};
  int right = 0;
  for (int i = 0; i < 1000; ++i) {
    const auto point = draw_point(rng);
    right += (logit(m, point) > 0) == is_positive(point) ? 1 : 0;
  }
  return static_cast<float>(right) / 1000;
}

}  // namespace

// [main]
int main() {
  model m = make_model();
  auto session = hl::monitored_training_session(
      m, {.checkpoint_dir = "run", .summary_dir = "logs", .save_checkpoint = hl::every_steps{500}},
      hl::stop_at_step{10'000}, hl::nan_guard<"loss">{}, hl::log_values<"loss", "accuracy">{hl::every(5s)},
      hl::stop_after{8h}, hl::stop_on_signal{}, hl::progress_bar{});

  hl::run_result result = session.train([&](auto& step) {
    float loss = sgd(m, step.number());              // the global step that this run reaches: 1, 2, ...
    step.summary().histogram("weights", m.weights);  // does nothing on steps that aren't recorded
    return step.outputs("loss"_k = loss, "accuracy"_k = [&] { return accuracy(m); });
  });
  return result.exit_code();  // 0 only for a finished run
}
// [/main]
