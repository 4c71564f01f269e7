// Trains a network on Fashion-MNIST with synchronous replicas, which are threads or the ranks of an MPI job.
//
//   replicas [THREADS|mpi [DIRECTORY [STEPS]]]

#include <hookline/hookline.hpp>
#ifdef WITH_MPI
#include <hookline/adapters/mpi.hpp>
#endif

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string_view>

#include "network.hpp"

namespace hl = hookline;
using namespace hl::literals;
using namespace fashion_mnist;

namespace {

struct experiment {
  std::filesystem::path directory;
  std::int64_t steps;
  data_set data = training_set();
  data_set test = test_set();
};

/// Each replica scores its own part of the test set.
double test_accuracy(hl::replica_group& group, const network& net, const data_set& test) {
  // [mean]
  const std::int64_t first = test.size() * group.rank() / group.size();
  const std::int64_t last = test.size() * (group.rank() + 1) / group.size();
  const auto measure = [](const network& scored, const batch& examples) {
    return hl::metrics(examples.size(), "accuracy"_k = score(scored.logits(examples.images), examples.labels).accuracy);
  };
  return hl::evaluate(group, net, batches_in_order(test, first, last), measure)["accuracy"_k];
  // [/mean]
}

int train(hl::replica_group& group, const experiment& run) {
  // [train]
  model m = model::fresh();
  const auto batches = hl::shuffled_batches{run.data.size(), 240}.shard(group.rank(), group.size());
  hl::sync_replicas_optimizer optimizer{
      group, [&](const network& mean, std::int64_t step) { m.optimizer.edit().apply(m.net.edit(), mean, 1e-3, step); }};

  auto session = hl::monitored_training_session(
      m, {.is_chief = group.is_chief(), .checkpoint_dir = run.directory, .save_checkpoint = hl::every_steps{25}},
      optimizer.make_session_run_hook(), hl::stop_at_step{run.steps}, hl::stop_on_signal{}, hl::nan_guard<"loss">{},
      hl::progress_bar<"loss">{});

  const hl::run_result result = session.train(batches, [&](auto& step, const auto& indices) {
    backward_pass pass = backpropagate(*m.net, make_batch(run.data, indices));
    optimizer.apply_gradients(step, pass.gradients, pass.loss, pass.accuracy);  // all three become their means
    return step.outputs("loss"_k = pass.loss, "accuracy"_k = pass.accuracy);
  });
  // [/train]
  if (!result.finished()) return result.exit_code();

  hl::save_state(run.directory / fmt::format("rank-{}.safetensors", group.rank()), m.net);  // the same on every rank
  const double accuracy = test_accuracy(group, *m.net, run.test);
  if (group.is_chief()) fmt::print("finished at step {}, test accuracy {:.2f}%\n", result.global_step, 100 * accuracy);
  return 0;
}

int train_on_mpi([[maybe_unused]] const experiment& run) {
#ifdef WITH_MPI
  // [mpi]
  hl::mpi_replicas group{MPI_COMM_WORLD};
  return train(group, run);
  // [/mpi]
#else
  throw hl::error{"this program was built without MPI: install libopenmpi-dev"};
#endif
}

int train_on_threads(std::int64_t threads, const experiment& run) {
  // [threads]
  return hl::thread_replicas{threads}.run([&](hl::replica_group& group) { return train(group, run); });
  // [/threads]
}

std::int64_t number(const char* text, std::int64_t most) {
  char* end = nullptr;
  const std::int64_t value = std::strtoll(text, &end, 10);
  if (*end == '\0' && value >= 1 && value <= most) return value;
  throw hl::error{fmt::format("expected a number from 1 to {}, and found '{}'", most, text)};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 4) throw hl::error{"usage: replicas [THREADS|mpi [DIRECTORY [STEPS]]]"};
  const experiment run{argc > 2 ? argv[2] : "runs/replicas", argc > 3 ? number(argv[3], 1'000'000'000) : 1000};
  if (argc > 1 && std::string_view{argv[1]} == "mpi") return train_on_mpi(run);
  return train_on_threads(argc > 1 ? number(argv[1], 240) : 2, run);
} catch (const std::exception& failure) {
  fmt::print(stderr, "replicas: {}\n", failure.what());
  return 1;
}
