// Raw CUDA memory as state, as an output and as a summary: noisy gradient descent on a quadratic.
//
//     nvcc -std=c++20 -O2 -Iinclude docs/examples/cuda_memory.cu -lfmt -o cuda_memory
//     ./cuda_memory [DIRECTORY [STEPS [RATE]]]
//
// At a rate above 2 it diverges, and the guard ends the run.

#include <hookline/hookline.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hl = hookline;

void require(cudaError_t status) {
  if (status != cudaSuccess) throw hl::error{cudaGetErrorString(status)};
}

// [array]
/// Floats on the GPU, all 0 at first. Copies share them.
struct cuda_array {
  std::shared_ptr<float> memory;
  std::size_t size = 0;

  cuda_array() = default;
  explicit cuda_array(std::size_t count) : size{count} {
    float* first = nullptr;
    require(cudaMalloc(&first, count * sizeof(float)));
    memory.reset(first, cudaFree);
    require(cudaMemset(first, 0, count * sizeof(float)));
  }
};
// [/array]

// [deferred]
class cuda_backlog {
 public:
  void add(const cuda_array& value) {
    if (count_ == copies_.size()) copies_.emplace_back();
    auto& copy = copies_[count_++];
    if (copy.size != value.size) copy = cuda_array{value.size};
    require(cudaMemcpyAsync(copy.memory.get(), value.memory.get(), value.size * sizeof(float), cudaMemcpyDefault));
  }

  std::optional<std::size_t> first_non_finite();

 private:
  std::vector<cuda_array> copies_;
  std::size_t count_ = 0;
};
// [/deferred]

// [traits]
template <>
struct hl::tensor_traits<cuda_array> {
  /// The data is null, since the host cannot read it.
  static tensor_view view(const cuda_array& array) { return {dtype::f32, {array.size}, nullptr}; }

  static void to_host(const cuda_array& array, std::span<std::byte> bytes) {
    require(cudaMemcpy(bytes.data(), array.memory.get(), bytes.size(), cudaMemcpyDeviceToHost));
  }
  static void from_host(cuda_array& array, std::span<const std::byte> bytes) {
    require(cudaMemcpy(array.memory.get(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  }

  using deferred_check = cuda_backlog;
};
// [/traits]

// [read]
std::optional<std::size_t> cuda_backlog::first_non_finite() {
  const auto count = std::exchange(count_, 0);
  for (std::size_t place = 0; place < count; ++place) {
    if (hl::first_non_finite(copies_[place])) return place;
  }
  return std::nullopt;
}
// [/read]

/// Moves each weight towards a noisy target of its own. The noise is a function of the step, so there is none to save.
__global__ void descend(float* weights, std::size_t count, float* loss, float rate, std::int64_t step) {
  const std::size_t i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= count) return;
  const float error = weights[i] - cosf(i) - (0.1F * sinf(i + step));
  weights[i] -= rate * error;
  atomicAdd(loss, error * error / count);
}

// [training]
struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (cuda_array, weights));
};

hl::run_result train(const char* directory, std::int64_t steps, float rate) {
  constexpr unsigned blocks = 16;
  constexpr unsigned threads = 256;
  model m{cuda_array{blocks * threads}};
  cuda_array loss{1};
  auto session = hl::monitored_training_session(m, {.checkpoint_dir = directory}, hl::stop_at_step{steps},
                                                hl::nan_guard<"loss">{}, hl::log_values<"loss">{hl::every_steps{500}});
  return session.train([&](auto& step) {
    require(cudaMemsetAsync(loss.memory.get(), 0, sizeof(float)));
    descend<<<blocks, threads>>>(m.weights.memory.get(), m.weights.size, loss.memory.get(), rate, step.number());
    require(cudaGetLastError());
    step.summary().histogram("weights", m.weights);
    return loss;
  });
}
// [/training]

int main(int argc, char** argv) try {
  const auto argument = [&](int place, const char* otherwise) { return place < argc ? argv[place] : otherwise; };
  return train(argument(1, "run"), std::stoll(argument(2, "2000")), std::stof(argument(3, "0.01"))).exit_code();
} catch (const std::exception& failure) {
  fmt::print(stderr, "cuda_memory: {}\n", failure.what());
  return 1;
}
