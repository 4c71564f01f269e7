// Trains a LibTorch network on the ranks of MPI until early stopping ends it. Each rank then writes its own network.
//
//   torch_trainer DIRECTORY batch-norm|plain [step|evaluation|signal STEP]
//
// With the last two arguments, the last rank kills itself in that step or in its evaluation, or gets SIGTERM there.

#include <hookline/adapters/mpi.hpp>
#include <hookline/adapters/torch.hpp>
#include <hookline/hookline.hpp>

#include <torch/torch.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;

namespace {

struct network : torch::nn::Module {
  explicit network(bool has_batch_norm) {
    layers->push_back(torch::nn::Linear{6, 24});
    if (has_batch_norm) layers->push_back(torch::nn::BatchNorm1d{24});
    layers->push_back(torch::nn::Tanh{});
    if (has_batch_norm) layers->push_back(torch::nn::Dropout{0.1});
    layers->push_back(torch::nn::Linear{24, 1});
    register_module("layers", layers);
    to(torch::kDouble);
  }

  /// Only a batch that has an outlier uses `outlier_bias`, so in most steps some replicas do, or none.
  [[nodiscard]] torch::Tensor loss(const torch::Tensor& examples) {
    auto predicted = layers->forward(examples.slice(1, 0, 6)).squeeze(1);
    const auto is_outlier = examples.select(1, 0) > 1.5;
    if (is_outlier.any().item<bool>()) predicted = predicted + (outlier_bias * is_outlier);
    return (predicted - examples.select(1, 6)).square().mean();
  }

  torch::nn::Sequential layers;
  torch::Tensor outlier_bias = register_parameter("outlier_bias", torch::ones({1}));
  torch::Tensor unused = register_parameter("unused", torch::ones({1}));
};

/// Rows of six features and a noisy target.
torch::Tensor make_examples(std::int64_t count) {
  const auto features = torch::randn({count, 6}, torch::kDouble);
  const auto target = features.sum(1, true).sin() + (0.3 * torch::randn({count, 1}, torch::kDouble));
  return torch::cat({features, target}, 1);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments{argv + 1, argv + argc};
  const std::filesystem::path directory = arguments.at(0);
  const bool has_batch_norm = arguments.at(1) == "batch-norm";
  hl::mpi_replicas group;
  const auto interfere = [&](std::string_view where, std::int64_t step, int signal) {
    if (arguments.size() < 4 || group.rank() != group.size() - 1) return;
    if (arguments[2] == where && arguments[3] == std::to_string(step)) static_cast<void>(std::raise(signal));
  };

  // BatchNorm needs two examples in each part. Without it, an epoch's last batch has one example for all the replicas.
  torch::manual_seed(1);
  const auto training = make_examples(has_batch_norm ? 106 : 101);
  const auto held_out =
      make_examples(31).tensor_split(group.size()).at(static_cast<std::size_t>(group.rank())).split(4);
  const auto order = hl::shuffled_batches{training.size(0), 20}.shard(group.rank(), group.size());
  network net{has_batch_norm};
  torch::optim::AdamW adam{net.parameters(), torch::optim::AdamWOptions{}.weight_decay(0.1)};
  hl::torch_state state{net, adam};
  torch::manual_seed(100 + static_cast<std::uint64_t>(group.rank()));

  std::int64_t reached = 0;
  const auto measure = [&](const network& /*scored*/, const torch::Tensor& examples) {
    interfere("evaluation", reached, SIGKILL);
    interfere("signal", reached, SIGTERM);
    const hl::torch_eval_scope evaluating{net};
    return hl::metrics(examples.size(0), "held_out"_k = net.loss(examples));
  };
  hl::sync_replicas_optimizer averaged{group, [&](const auto& /*mean*/) { adam.step(); }};
  auto session = hl::monitored_training_session(
      state,
      {.is_chief = group.is_chief(),
       .checkpoint_dir = directory,
       .save_checkpoint = hl::every_steps{15},
       .shared_only = true},
      averaged.make_session_run_hook(), hl::stop_on_signal{}, hl::nan_guard<"loss">{},
      hl::evaluator{hl::every_steps{10}, net, held_out, measure},
      hl::reduce_on_plateau<"rate", "held_out">{0.03, hl::better::lower, {.factor = 0.5, .patience = 2}},
      hl::early_stopping<"held_out">{hl::better::lower, {.patience = 7}}, hl::stop_at_step{2000});

  double rate = 0;
  double first_draw = 0;
  const auto result = session.train(order, [&](auto& step, const std::vector<std::int64_t>& indices) {
    interfere("step", reached = step.number(), SIGKILL);
    if (const auto draw = torch::rand({}).item<double>(); first_draw == 0) first_draw = draw;
    hl::set_learning_rate(adam, rate = step["rate"_k]);
    adam.zero_grad();
    auto loss = net.loss(training.index_select(0, torch::tensor(indices, torch::kLong)));
    loss.backward();
    averaged.apply_gradients(step, hl::gradients_of(net));
    return loss;
  });
  if (!result.finished()) return result.exit_code();

  hl::save_state(directory / fmt::format("rank-{}.safetensors", group.rank()), net);
  fmt::print("{}|{}|{}|{}\n", group.rank(), result.global_step, rate, first_draw);
  if (!group.is_chief()) return 0;
  // A reader that knows nothing of replicas finds a whole network under its plain names.
  network copy{has_batch_norm};
  torch::optim::AdamW other{copy.parameters()};
  hl::load_state(hl::checkpoint_path(directory, result.global_step), hl::torch_state{copy, other});
}
