// Trains a 784-256-10 network on Fashion-MNIST. Kill it at any moment and run it again: it ends with the same weights.
//
//   fashion_mnist [DIRECTORY [EXAMPLES [STEPS_BETWEEN_SAVES]]]

#include <hookline/hookline.hpp>

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>

#include "network.hpp"

namespace hl = hookline;
using namespace hl::literals;
using namespace fashion_mnist;

namespace {

// [measure]
auto measure(const network& net, const batch& examples) {
  const scores found = score(net.logits(examples.images), examples.labels);
  return hl::metrics(examples.size(), "loss"_k = found.loss, "accuracy"_k = found.accuracy);
}
// [/measure]

int train(const std::filesystem::path& directory, std::int64_t examples, std::int64_t save_period) {
  const data_set data = training_set();
  const data_set test = test_set();
  const std::int64_t trained_on = examples * 9 / 10;
  const auto held_out = batches_in_order(data, trained_on, examples);

  // [train]
  model m = model::fresh();
  const hl::shuffled_batches order{trained_on, 128};
  hl::prefetcher batches{order, [&](const auto& indices) { return make_batch(data, indices); }, {.threads = 2}};

  auto session = hl::monitored_training_session(
      m, {.checkpoint_dir = directory, .save_checkpoint = hl::every_steps{save_period}},
      hl::scheduled<"rate">{hl::warm_up(3e-3, 100).cosine_to(5e-5, order.steps_in_epochs(8)), order},
      hl::evaluator{order.every_epochs(1), m.net, held_out, measure},
      hl::early_stopping<"accuracy">{hl::better::higher, {.patience = 3, .min_delta = 0.002, .weights = m.net}},
      hl::stop_after_epochs{order, 30}, hl::stop_on_signal{}, hl::nan_guard<"loss">{}, hl::mean_summary<"loss">{},
      hl::progress_bar<"loss">{});

  const hl::run_result result = session.train(batches, [&](auto& step, const batch& next) {
    const backward_pass pass = backpropagate(*m.net, next);
    m.optimizer.edit().apply(m.net.edit(), pass.gradients, step["rate"_k], step.number());
    step.summary().histogram("hidden/weights", m.net->hidden.weights);
    step.summary().histogram("output/weights", m.net->output.weights);
    return step.outputs("loss"_k = pass.loss, "accuracy"_k = pass.accuracy, "rate"_k = step["rate"_k]);
  });
  if (!result.finished()) return result.exit_code();
  hl::save_state(directory / "best.safetensors", m.net);  // early_stopping has put the best weights back
  // [/train]

  const auto tested = hl::evaluate(m.net, batches_in_order(test, 0, test.size()), measure);
  fmt::print("finished at step {}, test accuracy {:.2f}%\n", result.global_step, 100 * tested["accuracy"_k]);
  return 0;
}

std::int64_t number(const char* text, std::int64_t least, std::int64_t most) {
  char* end = nullptr;
  const std::int64_t value = std::strtoll(text, &end, 10);
  if (*end == '\0' && value >= least && value <= most) return value;
  throw hl::error{fmt::format("expected a number from {} to {}, and found '{}'", least, most, text)};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 4) throw hl::error{"usage: fashion_mnist [DIRECTORY [EXAMPLES [STEPS_BETWEEN_SAVES]]]"};
  return train(argc > 1 ? argv[1] : "runs/fashion_mnist", argc > 2 ? number(argv[2], 10, 60'000) : 60'000,
               argc > 3 ? number(argv[3], 1, 1'000'000) : 250);
} catch (const std::exception& failure) {
  fmt::print(stderr, "fashion_mnist: {}\n", failure.what());
  return 1;
}
