// Trains a convolutional network on Fashion-MNIST with LibTorch, on a GPU if there is one. Kill it whenever you like.
//
//     torch_fashion_mnist [DIRECTORY [STEPS [IMAGES [WEIGHTS]]]]
//
// It trains on the first IMAGES of the training set, starting from the safetensors file WEIGHTS if one is given.

#include <hookline/adapters/torch.hpp>
#include <hookline/hookline.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "fashion_mnist_data.hpp"
#include "torch_convnet.hpp"

namespace hl = hookline;
using namespace hl::literals;

namespace {

struct arguments {
  std::filesystem::path directory;
  std::int64_t steps;
  std::int64_t images;
  std::filesystem::path weights;
};

struct examples {
  torch::Tensor images;
  torch::Tensor labels;

  [[nodiscard]] std::int64_t size() const { return labels.size(0); }
  [[nodiscard]] examples operator[](const std::vector<std::int64_t>& indices) const {
    const auto rows = torch::tensor(indices).to(labels.device());
    return {images.index_select(0, rows), labels.index_select(0, rows)};
  }
};

examples load(fashion_mnist::data_set set, std::int64_t most, torch::Device device) {
  const auto size = std::clamp<std::int64_t>(most, 0, set.size());
  const auto images = torch::from_blob(set.images.data(), {size, 1, 28, 28}, torch::kByte);
  const auto labels = torch::from_blob(set.labels.data(), {size}, torch::kByte);
  return {images.to(device, torch::kFloat).div_(255), labels.to(device, torch::kLong)};
}

// [training]
double accuracy(convnet& net, const examples& test) {
  const hl::torch_eval_scope evaluating{net};
  std::vector<torch::Tensor> guesses;
  for (const auto& images : test.images.split(100)) guesses.push_back(net.forward(images).argmax(1));
  return torch::cat(guesses).eq(test.labels).to(torch::kDouble).mean().item<double>();
}

int train(convnet& net, const examples& training, const arguments& given) {
  torch::optim::Adam adam{net.parameters(), 1e-3};
  hl::fenced state{hl::torch_state{net, adam}};
  const auto warm_start = [&] { given.weights.empty() ? void() : hl::load_state(given.weights, net); };
  auto session = hl::monitored_training_session(
      state, {.checkpoint_dir = given.directory, .save_checkpoint = hl::every_steps{50}, .initialise = warm_start},
      hl::stop_at_step{given.steps}, hl::nan_guard<"loss">{}, hl::log_values<"loss">{}, hl::stop_on_signal{});
  const auto result = session.train(hl::shuffled_batches{training.size(), 64}, [&](auto& step, const auto& indices) {
    const auto [images, labels] = training[indices];
    const auto loss = torch::cross_entropy_loss(net.forward(images), labels);
    loss.backward();
    state.edit().optimizer.step();  // waits, if a save is still copying the weights
    adam.zero_grad();
    step.summary().histogram("output/weight", net.output->weight);
    return step.outputs("loss"_k = loss);
  });
  hl::save_state(given.directory / "weights.safetensors", net);
  return result.exit_code();
}
// [/training]

}  // namespace

int main(int argc, char** argv) try {
  const auto argument = [&](int place, const char* otherwise) { return place < argc ? argv[place] : otherwise; };
  const arguments given{argument(1, "run"), std::stoll(argument(2, "5000")), std::stoll(argument(3, "60000")),
                        argument(4, "")};
  const torch::Device device = torch::hasCUDA() ? torch::kCUDA : torch::kCPU;
  torch::manual_seed(1);
  torch::globalContext().setDeterministicCuDNN(true);

  convnet net;
  net.to(device);
  const int status = train(net, load(fashion_mnist::training_set(), given.images, device), given);
  if (status == 0) fmt::print("test accuracy {:.4f}\n", accuracy(net, load(fashion_mnist::test_set(), 10'000, device)));
  return status;
} catch (const std::exception& failure) {
  fmt::print(stderr, "torch_fashion_mnist: {}\n", failure.what());
  return 1;
}
