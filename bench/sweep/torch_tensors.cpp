// Every feature that takes a tensor, on LibTorch's.

#include <hookline/adapters/torch.hpp>

#include <ATen/Parallel.h>

#include <string_view>

#include "jobs.hpp"

int main(int argc, char** argv) {
  using namespace sweep;
  start(argc, argv);
  at::set_num_threads(1);
  time_scalar("Torch", torch::ones({}));
  for (const auto& size : sizes) {
    const auto input = [&](std::string_view kind) { return fmt::format("{} Torch{}", size.name, kind); };
    const auto matrix = torch::rand({size.rows, size.columns});
    const auto triples = torch::rand({size.points, 3});
    time_summaries(input(""), matrix, triples);
    time_summaries(input(" bf16"), matrix.to(torch::kBFloat16), triples.to(torch::kBFloat16));
    time_summaries(input(" transposed"), matrix.t(), triples.t().contiguous().t());
    const auto picture = torch::rand({1, 3, size.rows, size.columns});
    time_image(input(" CHW"), picture);
    time_image(input(" channels-last"), picture.contiguous(at::MemoryFormat::ChannelsLast));
    time_image(input(" u8 CHW"), picture.mul(255).to(torch::kByte));
    const auto filters = torch::rand({size.rows, size.columns / 9, 3, 3}).contiguous(at::MemoryFormat::ChannelsLast);
    for (const auto& [kind, weights] : {std::pair{"", matrix}, {" channels-last", filters}}) {
      time_checkpoints(input(kind), weights, weights.nbytes());
      time_hooks(input(kind), weights, weights.clone());
    }
  }
}
