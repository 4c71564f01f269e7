// Link this with simulated_cuda.cpp, or with CUDA's own runtime to run it on a GPU.

#include <hookline/adapters/cuda.hpp>
#include <hookline/hookline.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;

namespace {

using bytes = std::vector<std::uint8_t>;

/// A program whose work is on a stream that waits for no other, and is still queued when the step returns.
struct device_run {
  static constexpr std::size_t size = (20 << 20) + 123;  // More than one block of a file.

  const captured_log log;
  const scratch_directory directory;
  std::shared_ptr<void> memory{hl::cuda_malloc(size), hl::cuda_free};
  hl::cuda_span<std::uint8_t> weights{static_cast<std::uint8_t*>(memory.get()), size};
  cudaStream_t stream = nullptr;

  device_run() {
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    fill(weights.data(), 0);
  }
  device_run(const device_run&) = delete;
  ~device_run() { cudaStreamDestroy(stream); }

  void fill(void* target, std::int64_t byte, std::size_t count = size) const {
    const auto dawdle = [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds{5}); };
    REQUIRE(cudaLaunchHostFunc(stream, dawdle, nullptr) == cudaSuccess);
    REQUIRE(cudaMemsetAsync(target, static_cast<int>(byte), count, stream) == cudaSuccess);
  }

  static bool is_all(const auto& tensor, std::int64_t byte) {
    bytes values(size);
    hl::copy_to_host(tensor, std::as_writable_bytes(std::span{values}));
    return values == bytes(size, static_cast<std::uint8_t>(byte));
  }

  void check_saved(std::size_t count) const {
    const auto saved = hl::list_checkpoints(directory.path());
    CHECK(saved.size() == count);
    for (const auto& checkpoint : saved)
      CHECK(is_all(hl::tensor_file{checkpoint.path}.find("")->view, checkpoint.step));
  }
};

}  // namespace

TEST_CASE_METHOD(device_run, "a save has all the work of its own step, on any stream, and none of the next step's") {
  const bool in_background = GENERATE(true, false);
  const hl::training_options options{
      .checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{2}, .save_in_background = in_background};

  SECTION("copied at once") {
    hl::monitored_training_session(weights, options, hl::stop_at_step{7}).train([&](auto& step) {
      fill(weights.data(), step.number());
    });
  }
  SECTION("behind a fence") {
    hl::fenced state{weights};
    hl::monitored_training_session(state, options, hl::stop_at_step{7}).train([&](auto& step) {
      fill(state.edit().data(), step.number());
      if (step.number() % 2 == 1) REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
    });
  }

  check_saved(5);
  CHECK_THAT(log.text(), !mentions("fenced"));
}

TEST_CASE_METHOD(device_run, "a kernel that is queued round the fence is found by the first check") {
  hl::fenced state{weights};

  hl::monitored_training_session(state, {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{2}},
                                 hl::stop_at_step{4})
      .train([&](auto& step) {
        fill(weights.data(), step.number());
        state.edit();
      });

  check_saved(3);
  CHECK_THAT(log.text(), mentions("without a call of edit()"));
}

TEST_CASE_METHOD(device_run, "work that was queued before a restore does not overwrite it") {
  fill(weights.data(), 9);

  hl::snapshot::of(bytes(size, 4)).restore_into(weights);

  CHECK(is_all(weights, 4));
}

TEST_CASE_METHOD(device_run, "a device's buffer is allocated by a restore") {
  std::uint8_t* moments = nullptr;
  hl::cuda_buffer<std::uint8_t> state{moments, size, hl::cuda_malloc, hl::cuda_free};
  const auto unallocated = hl::snapshot::of(state);

  hl::snapshot::of(bytes(size, 4)).restore_into(state);
  CHECK(is_all(state, 4));

  unallocated.restore_into(state);
  CHECK(moments == nullptr);
}

TEST_CASE_METHOD(device_run, "a device's frozen weights are written once") {
  fill(weights.data(), 3);
  hl::frozen state{weights};

  hl::monitored_training_session(state, {.checkpoint_dir = directory.path()}, hl::stop_at_step{3}).train([] {});

  CHECK(std::filesystem::file_size(hl::checkpoint_path(directory.path(), 3)) < 4096);
  CHECK(is_all(hl::tensor_file{hl::checkpoint_path(directory.path(), 3)}.find("")->view, 3));
}

TEST_CASE_METHOD(device_run, "a guard finds a NaN that a later step overwrote, with or without the stream's name") {
  const auto named = GENERATE(true, false) ? std::optional{stream} : std::nullopt;
  hl::cuda_span loss{static_cast<float*>(memory.get()), 1, named};
  int nothing = 0;
  hl::monitored_session session{nothing, hl::stop_at_step{8}, hl::nan_guard<"loss">{}};

  CHECK_THROWS_WITH(session.train([&](auto& step) {
    fill(loss.data(), step.number() == 5 ? 0xFF : 0, sizeof(float));
    return loss;
  }),
                    "the output 'loss' is not finite at step 5");
}

TEST_CASE("the host's memory is refused as a device's") {
  std::vector<float> values(4);

  CHECK_THROWS_WITH(hl::snapshot::of(hl::cuda_span{values.data(), values.size()}), mentions("not a device's"));
}
