// What a session with the default hooks and a NaN guard adds to a LibTorch training loop, on a GPU if there is one.
//
//     torch_loop convnet|perceptron ROUNDS

#include <hookline/adapters/torch.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/support/detail/temporary_directory.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <torch/cuda.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "../../docs/examples/torch_convnet.hpp"
#include "measure.hpp"

namespace hl = hookline;

namespace {

/// So small that on a GPU its step is all launch overhead, which leaves nothing for a hook's cost to hide behind.
struct perceptron : torch::nn::Module {
  torch::nn::Linear hidden = register_module("hidden", torch::nn::Linear{28 * 28, 256});
  torch::nn::Linear output = register_module("output", torch::nn::Linear{256, 10});

  torch::Tensor forward(const torch::Tensor& images) { return output(hidden(images.flatten(1)).relu()); }
};

/// In each round the bare loop, the session and the bare loop again take 100 steps each, which is one period of the
/// default hooks. They take turns, so that a drift in the machine's speed falls on all three alike.
void compare(torch::nn::Module& net, torch::optim::Optimizer& optimizer,
             const std::function<torch::Tensor(const torch::Tensor&)>& forward, int rounds) {
  const bool on_gpu = torch::hasCUDA();
  const torch::Device device = on_gpu ? torch::kCUDA : torch::kCPU;
  net.to(device);
  const auto images = torch::rand({64, 1, 28, 28}, device);
  const auto step = [&] {
    // Labels that cannot be learnt keep the gradients from shrinking into slow subnormal numbers.
    const auto labels = torch::randint(10, {64}, torch::device(device).dtype(torch::kLong));
    optimizer.zero_grad();
    auto loss = torch::cross_entropy_loss(forward(images), labels);
    loss.backward();
    optimizer.step();
    return loss;
  };

  const hl::detail::temporary_directory directory;
  hl::torch_state state{net, optimizer};
  auto session = hl::monitored_training_session(state, {.checkpoint_dir = directory.path()}, hl::nan_guard<"loss">{});

  constexpr int period = 100;
  const int turn = on_gpu ? period : 1;  // A GPU's work is timed only by waiting for it, so its turns are long.
  const auto take_turn = [&](bool in_session) {
    for (int i = 0; i < turn; ++i) in_session && !session.should_stop() ? session.run(step) : void(step());
    if (on_gpu) torch::cuda::synchronize();
  };

  std::vector<double> bare;
  std::vector<double> with_session;
  std::vector<double> bare_again;
  for (int round = -1, first = 0; round < rounds; ++round) {
    std::array<double, 3> spent{};
    for (int taken = 0; taken < period; taken += turn, ++first) {
      for (int i = first; i < first + 3; ++i) spent[i % 3] += bench::seconds([&] { take_turn(i % 3 == 1); });
    }
    if (round < 0) continue;  // It warmed up.
    bare.push_back(spent[0] / period);
    with_session.push_back(spent[1] / spent[0]);
    bare_again.push_back(spent[2] / spent[0]);
  }

  bench::report("on_gpu", on_gpu ? 1 : 0);
  bench::report("step_seconds", bench::median(bare));
  bench::report("session_ratio", bench::median(with_session));
  bench::report("noise_ratio", bench::median(bare_again));
  bench::report("save_seconds", bench::seconds([&] { session.close(); }));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int rounds = std::max(1, std::stoi(argv[2]));
  if (std::string_view{argv[1]} == "convnet") {
    convnet net;
    torch::optim::Adam adam{net.parameters()};
    compare(net, adam, [&](const torch::Tensor& images) { return net.forward(images); }, rounds);
  } else {
    perceptron net;
    torch::optim::SGD sgd{net.parameters(), 0.01};
    compare(net, sgd, [&](const torch::Tensor& images) { return net.forward(images); }, rounds);
  }
}
