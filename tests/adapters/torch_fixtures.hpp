#pragma once

#include <hookline/adapters/torch.hpp>
#include <hookline/state/difference.hpp>
#include <hookline/state/snapshot.hpp>

#include <torch/data.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>
#include <string>

// LibTorch has a CHECK of its own, so it is included ahead of Catch2.
#undef CHECK
#include "catch.hpp"

/// The tests run on a GPU where there is one.
inline torch::Device test_device() { return torch::hasCUDA() ? torch::kCUDA : torch::kCPU; }

/// Two layers of one shape, which can be registered in either order.
struct small_net : torch::nn::Module {
  torch::nn::Linear first;
  torch::nn::Linear second;
  torch::nn::BatchNorm1d norm;
  torch::nn::Dropout dropout{0.5};
  std::int64_t width;

  explicit small_net(std::int64_t size = 4, bool is_reversed = false)
      : first{size, size}, second{size, size}, norm{size}, width{size} {
    register_module(is_reversed ? "second" : "first", is_reversed ? second : first);
    register_module(is_reversed ? "first" : "second", is_reversed ? first : second);
    register_module("norm", norm);
    register_module("dropout", dropout);
    Module::to(test_device());
  }

  torch::Tensor loss() {
    const auto input = torch::randn({8, width}).to(test_device());
    return (second(dropout(norm(first(input)))) - input).square().mean();
  }
};

inline std::unique_ptr<torch::optim::Optimizer> make_optimizer(const std::string& kind, const torch::nn::Module& net) {
  using namespace torch::optim;
  const auto weights = net.parameters();
  if (kind == "SGD") return std::make_unique<SGD>(weights, SGDOptions{0.01});
  if (kind == "SGD with momentum") return std::make_unique<SGD>(weights, SGDOptions{0.01}.momentum(0.9));
  if (kind == "AMSGrad") return std::make_unique<Adam>(weights, AdamOptions{}.amsgrad(true));
  if (kind == "AdamW") return std::make_unique<AdamW>(weights);
  if (kind == "RMSprop") return std::make_unique<RMSprop>(weights);
  if (kind == "centred RMSprop")
    return std::make_unique<RMSprop>(weights, RMSpropOptions{}.centered(true).momentum(0.5));
  if (kind == "Adagrad") return std::make_unique<Adagrad>(weights, AdagradOptions{}.lr_decay(0.1));
  return std::make_unique<Adam>(weights);
}

struct trainer {
  std::shared_ptr<small_net> net;
  std::unique_ptr<torch::optim::Optimizer> optimizer;
  hookline::torch_state<std::shared_ptr<small_net>> state{net, *optimizer};

  explicit trainer(const std::string& kind = "Adam", std::int64_t width = 4, bool is_reversed = false)
      : net{std::make_shared<small_net>(width, is_reversed)}, optimizer{make_optimizer(kind, *net)} {}

  torch::Tensor step() {
    optimizer->zero_grad();
    auto loss = net->loss();
    loss.backward();
    optimizer->step();
    return loss;
  }

  /// Returns the weights that it reaches.
  hookline::snapshot take_steps(int count) {
    for (int i = 0; i < count; ++i) step();
    return hookline::snapshot::of(net);
  }
};

/// Empty if the states are the same to the bit.
std::string difference(const auto& first, const auto& second) {
  return hookline::first_difference(first, second).value_or("");
}
