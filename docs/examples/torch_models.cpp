// Two LibTorch programs that end the same, bit for bit, however often they are killed.
//
//     torch_models dcgan|bumps DIRECTORY STEPS
//
// `dcgan` learns to draw discs. `bumps` fits a curve with Gaussian bumps, which it splits and drops as it goes.

#include <hookline/adapters/torch.hpp>
#include <hookline/hookline.hpp>

#include <torch/data.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

namespace hl = hookline;
namespace nn = torch::nn;
using namespace hl::literals;

namespace {

/// Images of 16 x 16, each with a disc in its left half.
class discs : public torch::data::Dataset<discs, torch::data::TensorExample> {
 public:
  static constexpr std::size_t count = 200;

  torch::data::TensorExample get(std::size_t index) override {
    const auto axis = torch::arange(16, torch::kFloat);
    const auto across = axis - static_cast<double>(3 + (index % 5));
    const auto row = index / 20;
    const auto down = axis.unsqueeze(1) - static_cast<double>(3 + row);
    const auto image = (across.square() + down.square()).lt(9).to(torch::kFloat).mul(2).sub(1).unsqueeze(0);
    return torch::rand({}).item<float>() < 0.5F ? image.flip(-1) : image;
  }

  [[nodiscard]] torch::optional<std::size_t> size() const override { return count; }
};

nn::Sequential make_generator() {
  const auto doubling = [](std::int64_t in, std::int64_t out) {
    return nn::ConvTranspose2d{nn::ConvTranspose2dOptions{in, out, 4}.stride(2).padding(1)};
  };
  return nn::Sequential{nn::ConvTranspose2d{8, 16, 4},
                        nn::BatchNorm2d{16},
                        nn::ReLU{},
                        doubling(16, 8),
                        nn::BatchNorm2d{8},
                        nn::ReLU{},
                        doubling(8, 1),
                        nn::Tanh{}};
}

nn::Sequential make_critic() {
  const auto halving = [](std::int64_t in, std::int64_t out) {
    return nn::Conv2d{nn::Conv2dOptions{in, out, 4}.stride(2).padding(1)};
  };
  return nn::Sequential{halving(1, 8),       nn::LeakyReLU{}, halving(8, 16),
                        nn::BatchNorm2d{16}, nn::LeakyReLU{}, nn::Conv2d{16, 1, 4}};
}

// [dcgan]
int train_dcgan(const std::filesystem::path& directory, std::int64_t steps) {
  auto generator = make_generator();
  auto critic = make_critic();
  const auto options = torch::optim::AdamOptions{2e-3}.betas({0.5, 0.999});
  torch::optim::Adam generator_adam{generator->parameters(), options};
  torch::optim::Adam critic_adam{critic->parameters(), options};
  const auto loader = torch::data::make_data_loader(
      discs{}.map(torch::data::transforms::Stack<torch::data::TensorExample>{}), hl::shuffled_batches{discs::count, 16},
      torch::data::DataLoaderOptions{}.workers(2));

  std::tuple state{hl::torch_state{generator, generator_adam}, hl::torch_state{critic, critic_adam}};
  auto session = hl::monitored_training_session(
      state, {.checkpoint_dir = directory, .save_checkpoint = hl::every_steps{25}}, hl::stop_at_step{steps});
  const auto sample_noise = torch::randn({4, 8, 1, 1});
  const auto result = session.train(*loader, [&](auto& step, const auto& real) {
    const auto fake = generator->forward(torch::randn({real.data.size(0), 8, 1, 1}));
    critic_adam.zero_grad();
    const auto critic_loss =
        torch::softplus(-critic->forward(real.data)).mean() + torch::softplus(critic->forward(fake.detach())).mean();
    critic_loss.backward();
    critic_adam.step();

    generator_adam.zero_grad();
    const auto loss = torch::softplus(-critic->forward(fake)).mean();
    loss.backward();
    generator_adam.step();
    return step.outputs("loss"_k = loss, "critic_loss"_k = critic_loss);
  });

  const hl::torch_eval_scope evaluating{generator};
  hl::save_state(directory / "result.safetensors", std::tuple{generator->forward(sample_noise)});
  return result.exit_code();
}
// [/dcgan]

/// Each row of `bumps` is a centre, the logarithm of a sharpness, and a height.
torch::Tensor curve_of(const torch::Tensor& bumps, const torch::Tensor& places) {
  const auto distances = (places.unsqueeze(1) - bumps.select(1, 0)) * bumps.select(1, 1).exp();
  return distances.square().neg().exp().matmul(bumps.select(1, 2));
}

/// Replaces the parameter by a new one with these of its rows, whose moments go with them.
void take_rows(torch::Tensor& bumps, torch::optim::Adam& adam, const torch::Tensor& rows) {
  auto kept = std::move(adam.state().begin()->second);
  adam.state().clear();
  auto& moments = static_cast<torch::optim::AdamParamState&>(*kept);
  moments.exp_avg(moments.exp_avg().index_select(0, rows));
  moments.exp_avg_sq(moments.exp_avg_sq().index_select(0, rows));
  bumps = (bumps.detach().index_select(0, rows) + (0.01 * torch::randn({rows.size(0), 3}))).requires_grad_();
  adam.param_groups()[0].params()[0] = bumps;
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 201
  adam.state()[bumps.unsafeGetTensorImpl()] = std::move(kept);
#else
  adam.state()[c10::guts::to_string(bumps.unsafeGetTensorImpl())] = std::move(kept);
#endif
}

// [bumps]
int train_bumps(const std::filesystem::path& directory, std::int64_t steps) {
  auto bumps = torch::randn({8, 3}, torch::requires_grad());
  torch::optim::Adam adam{{bumps}, 1e-2};
  hl::torch_generators generators;

  auto state = std::tie(bumps, adam, generators);
  auto session = hl::monitored_training_session(
      state, {.checkpoint_dir = directory, .save_checkpoint = hl::every_steps{250}}, hl::stop_at_step{steps});
  const auto result = session.train([&](auto& step) {
    const auto places = torch::randn({256});
    auto loss = torch::mse_loss(curve_of(bumps, places), (5 * places).sin());
    loss.backward();
    if (step.number() % 3 == 0) {  // The gradients of three batches add up.
      adam.step();
      adam.zero_grad();
    }
    if (step.number() % 120 == 0) {
      const auto by_height = bumps.select(1, 2).abs().argsort(0, true);
      const bool splits = step.number() % 360 != 0;
      take_rows(bumps, adam, splits ? torch::cat({by_height, by_height.slice(0, 0, 4)}) : by_height.slice(0, 0, -5));
      fmt::print("{} bumps\n", bumps.size(0));
    }
    return loss;
  });
  hl::save_state(directory / "result.safetensors", std::tie(bumps));
  return result.exit_code();
}
// [/bumps]

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view model = argc == 4 ? argv[1] : "";
  if (model != "dcgan" && model != "bumps") {
    fmt::print(stderr, "usage: torch_models dcgan|bumps DIRECTORY STEPS\n");
    return 2;
  }
  torch::manual_seed(1);
  return (model == "dcgan" ? train_dcgan : train_bumps)(argv[2], std::stoll(argv[3]));
} catch (const std::exception& failure) {
  fmt::print(stderr, "torch_models: {}\n", failure.what());
  return 1;
}
