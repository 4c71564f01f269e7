// The C++ half of torch_pretrained_test.py, which runs it in a directory of its own.

#include <hookline/adapters/torch/module.hpp>
#include <hookline/checkpoint/checkpoint.hpp>

#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>

#include <map>
#include <string>

#include "catch.hpp"

namespace {

/// The head is tied as LibTorch's users do it, since assigning to its `weight` would not change what is registered.
struct language_model : torch::nn::Module {
  torch::nn::Embedding embed = register_module("embed", torch::nn::Embedding{50, 16});
  torch::nn::Linear mix = register_module("mix", torch::nn::Linear{16, 16});
  torch::nn::Linear head = register_module("head", torch::nn::Linear{torch::nn::LinearOptions{16, 50}.bias(false)});

  language_model() { head->weight.set_data(embed->weight); }

  torch::Tensor forward(const torch::Tensor& tokens) { return head(mix(embed(tokens)).tanh()); }
};

TEST_CASE("Python's bfloat16 shards with a tied weight give its output in float32", "[.pretrained]") {
  std::map<std::string, torch::Tensor> python;
  hookline::load_state("expected.safetensors", python);
  language_model net;
  SECTION("through load_state") { hookline::load_state("published", net); }
  SECTION("through warm_start") {
    const auto report = hookline::warm_start("published/model.safetensors.index.json", net);
    CHECK(report.missing.empty());
    CHECK(report.unused.empty());
    CHECK(report.converted.size() == 4);
  }
  const auto output = net.forward(python.at("tokens"));
  CHECK(output.scalar_type() == torch::kFloat);
  CHECK(output.equal(python.at("output")));
  hookline::save_state("export.safetensors", net);
}

}  // namespace
