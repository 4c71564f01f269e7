// felt_torch DIRECTORY TENSORS ROUNDS: what a save costs a step, for a module and Adam with so many 800 x 800 tensors.
// On a GPU, if there is one, the step is a real forward and backward pass.

#include <hookline/adapters/torch.hpp>

#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>

#include "felt.hpp"

int main(int count, char** words) {
  if (count != 4) return 2;
  at::set_num_threads(1);
  torch::nn::Sequential net;
  for (int made = 0; made < std::stoi(words[2]); made += 3) {  // A weight has two moments.
    net->push_back(torch::nn::Linear{torch::nn::LinearOptions{800, 800}.bias(false)});
  }
  const bool on_gpu = torch::hasCUDA();
  if (on_gpu) net->to(torch::kCUDA);
  torch::optim::Adam adam{net->parameters()};
  for (auto& weight : net->parameters()) weight.mutable_grad() = torch::ones_like(weight);
  adam.step();
  adam.zero_grad();

  hookline::fenced state{hookline::torch_state{net, adam}};
  using whole = std::remove_reference_t<decltype(state.edit())>;
  const int rounds = std::stoi(words[3]);
  if (!on_gpu) {
    float* const first = net->parameters().front().data_ptr<float>();
    bench::report_felt<whole>(state, [first](whole& /*edited*/) { ++*first; }, words[1], rounds);
    return 0;
  }
  const auto batch = torch::randn({32768, 800}, torch::kCUDA);
  const auto compute = [&] {
    net->forward(batch).square().mean().backward();
    adam.zero_grad();
    torch::cuda::synchronize();
  };
  auto first = net->parameters().front().detach();
  bench::report_felt<whole>(state, [&first](whole& /*edited*/) { first.mul_(0.999); }, words[1], rounds, compute);
}
