// The Fashion-MNIST network under an estimator. `evaluate` works from another terminal while `train` goes on.
//
//   estimator [DIRECTORY [train | evaluate | predict]]

#include <hookline/hookline.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string_view>
#include <tuple>
#include <vector>

#include "network.hpp"

namespace hl = hookline;
using namespace hl::literals;
using namespace fashion_mnist;

namespace {

// [spec]
struct classifier {
  static model make() { return model::fresh(); }

  static auto hooks(model& /*m*/) { return std::tuple{hl::scheduled<"rate">{hl::warm_up(3e-3, 50).cosine_to(0, 950)}}; }

  static float train(model& m, auto& step, const batch& examples) {
    const backward_pass pass = backpropagate(*m.net, examples);
    m.optimizer.edit().apply(m.net.edit(), pass.gradients, step["rate"_k], step.number());
    step.summary().histogram("output/weights", m.net->output.weights);
    return pass.loss;
  }

  static auto evaluate(const model& m, const batch& examples) {
    const scores found = score(m.net->logits(examples.images), examples.labels);
    return hl::metrics(examples.size(), "loss"_k = found.loss, "accuracy"_k = found.accuracy);
  }

  static std::vector<int> predict(const model& m, const batch& examples) {
    const matrix logits = m.net->logits(examples.images);
    std::vector<int> guesses(examples.size());
    for (Eigen::Index row = 0; row < logits.rows(); ++row) guesses[row] = likeliest_class(logits, row);
    return guesses;
  }
};
// [/spec]

int run(const std::filesystem::path& directory, std::string_view only) {
  const auto wants = [only](std::string_view part) { return only.empty() || only == part; };
  if (!wants("train") && !wants("evaluate") && !wants("predict")) {
    throw hl::error{"usage: estimator [DIRECTORY [train | evaluate | predict]]"};
  }
  const data_set test = test_set();
  const auto test_batches = batches_in_order(test, 0, test.size());

  // [make]
  const hl::estimator estimator{classifier{}, directory, {.save_checkpoint = hl::every_steps{50}}};
  // [/make]

  if (wants("train")) {
    const data_set data = training_set();
    const hl::shuffled_batches order{54'000, 64};
    hl::prefetcher batches{order, [&](const auto& indices) { return make_batch(data, indices); }};
    const auto held_out = batches_in_order(data, 54'000, data.size());
    // [train]
    const auto result =
        estimator.train_and_evaluate(batches, held_out, hl::every_steps{250}, {.max_steps = 1000},
                                     hl::keep_best<"accuracy">{hl::better::higher}, hl::stop_on_signal{});
    if (!result.finished()) return result.exit_code();
    // [/train]
  }
  if (wants("evaluate")) {
    // [evaluate]
    const auto tested = estimator.evaluate(test_batches, {.name = "test"});
    fmt::print("step {}: test accuracy {:.2f}%\n", tested.global_step, 100 * tested["accuracy"_k]);
    // [/evaluate]
  }
  if (wants("predict")) {
    // [predict]
    std::int64_t example = 0;
    std::int64_t right = 0;
    for (const int guess : estimator.predict(test_batches)) right += guess == test.labels[example++] ? 1 : 0;
    fmt::print("predicted {} of {} right\n", right, example);
    // [/predict]
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc > 1 ? argv[1] : "runs/estimator", argc > 2 ? argv[2] : "");
} catch (const std::exception& failure) {
  fmt::print(stderr, "estimator: {}\n", failure.what());
  return 1;
}
