// A small trainer for killed_process_test.py, built with -ffast-math. It leaves its state in final.safetensors.
//
//     fast_math_trainer DIRECTORY STEPS SAVE_PERIOD SUMMARY_PERIOD train|loop|nan-loss|inf-loss|nan-state|hang

#include <hookline/hookline.hpp>

#include <bit>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (hl::fenced<std::vector<float>>, weights), (hl::frozen<std::vector<float>>, targets),
                           (std::mt19937, rng), (std::normal_distribution<float>, noise));
};

/// Sums that the compiler is free to reorder.
[[gnu::always_inline]] inline float sgd(model& m, const std::vector<std::int64_t>& batch, float rate) {
  float prediction = m.noise(m.rng);
  for (std::size_t i = 0; i < 1024; ++i) prediction += (*m.weights)[i] * static_cast<float>((i + batch[0]) % 7) / 1024;
  const float error = prediction - (*m.targets)[static_cast<std::size_t>(batch[1])];
  auto& weights = m.weights.edit();
  for (std::size_t i = 0; i < 1024; ++i) weights[i] -= rate * error * static_cast<float>((i + batch[0]) % 7) / 7;
  return error * error;
}

int main(int argc, char** argv) try {
  if (argc != 6) return 2;
  const std::string_view mode = argv[5];
  const hl::every_steps summaries{std::atoll(argv[4])};
  // Read at run time, so that the compiler cannot see a NaN and assume it away.
  const volatile std::uint32_t bad_bits = mode == "inf-loss" ? 0xFF800000 : 0x7FC00000;

  std::vector<float> targets(1000);
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = static_cast<float>(i % 3);
  model m{std::vector<float>(16384), targets, std::mt19937{1}, {}};
  const hl::shuffled_batches batches{1000, 4};
  auto session = hl::monitored_training_session(
      m,
      {.checkpoint_dir = argv[1],
       .save_checkpoint = hl::every_steps{std::atoll(argv[3])},
       .save_summaries = summaries,
       .max_to_keep = 2},
      hl::feed{[](std::int64_t step) { return hl::feeds("rate"_k = 0.1F / std::sqrt(static_cast<float>(step))); }},
      hl::nan_guard<"loss">{}, hl::stop_at_step{std::atoll(argv[2])}, hl::stop_on_signal{}, hl::progress_bar<"loss">{});

  const auto take_step = [&](auto& step) {
    float loss = sgd(m, batches.for_step(step.number()), step["rate"_k]);
    if (step.number() == 5) {
      if (mode.ends_with("-loss")) loss = std::bit_cast<float>(std::uint32_t{bad_bits});
      if (mode == "nan-state") m.weights.edit()[2000] = std::bit_cast<float>(std::uint32_t{bad_bits});
      if (mode == "hang") hl::log(hl::log_level::info, "hanging");
      while (mode == "hang") std::this_thread::sleep_for(std::chrono::seconds{1});
    }
    step.summary().histogram("weights", std::span{*m.weights}.first(1024));
    return step.outputs("loss"_k = loss);
  };
  if (mode == "loop") {
    while (!session.should_stop()) session.run(take_step);
  }
  const auto result = session.train(take_step);
  hl::save_state(std::filesystem::path{argv[1]} / "final.safetensors", m);
  return result.exit_code();
} catch (const hl::error& failure) {
  hl::log(hl::log_level::error, "{}", failure.what());
  return 1;
}
