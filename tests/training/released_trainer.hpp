#pragma once

// The trainer that wrote release-0.1.1/. It must keep compiling against that release, and must never change what it
// computes. Each operation is a statement of its own, so that no compiler fuses two and every CPU gets the same bits.

#include <hookline/hookline.hpp>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <vector>

namespace released {

namespace hl = hookline;
using namespace hl::literals;

inline constexpr std::int64_t last_step = 400;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (std::vector<float>, weights), (hl::per_replica<std::mt19937>, rng));
};

/// A user's hook, whose state steers training.
struct noise_level {
  int state = 0;

  auto before_run(auto& /*step*/) { return hl::feeds("noise"_k = static_cast<float>(1 + (++state % 7))); }
};

inline std::vector<float> gradients_of(model& m, const std::vector<std::int64_t>& batch, float noise) {
  auto gradients = m.weights;
  for (float& gradient : gradients) {
    const float error = static_cast<float>(m.rng() % 1000) / 997;
    gradient -= error / noise;
    for (const auto example : batch) gradient -= static_cast<float>(example) / 211;
  }
  return gradients;
}

inline auto measure(const std::vector<float>& weights, float target) {
  const float error = weights[0] - target;
  return hl::metrics(1, "error"_k = error * error);
}

/// Trains to the last step, or kills the process in the step given.
inline void train(hl::replica_group* group, const std::filesystem::path& directory, std::int64_t fatal_step = 0) {
  const int rank = group != nullptr ? group->rank() : 0;
  model m{std::vector<float>(5), std::mt19937(rank + 1)};
  const auto batches = hl::shuffled_batches{100, 6, {.seed = 3}}.shard(rank, group != nullptr ? group->size() : 1);
  float divisor = 0;
  const auto descend = [&](const std::vector<float>& gradients) {
    for (std::size_t i = 0; i < gradients.size(); ++i) m.weights[i] -= gradients[i] / divisor;
  };

  const auto run = [&](const auto& apply, auto... more_hooks) {
    auto session = hl::monitored_training_session(
        m,
        {.is_chief = rank == 0,
         .checkpoint_dir = directory,
         .save_checkpoint = hl::every_steps{75},
         .max_to_keep = 2,
         .save_in_background = false},
        noise_level{}, hl::evaluator{hl::every_steps{20}, m.weights, std::array{2.F}, measure},
        hl::reduce_on_plateau<"rate", "error">{0.25, hl::better::lower, {.factor = 0.5, .patience = 3}},
        hl::early_stopping<"error">{hl::better::lower, {.patience = 100, .weights = m.weights}},
        hl::keep_best<"error">{hl::better::lower}, hl::mean_summary<"loss">{}, hl::stop_after_steps{last_step},
        std::move(more_hooks)...);
    session.train(batches, [&](auto& step, const auto& batch) {
      if (step.number() == fatal_step) std::_Exit(1);
      divisor = static_cast<float>(1 / step["rate"_k]);
      if constexpr (requires { step.set_part_size(1); }) step.set_part_size(1);  // That release counted parts alike.
      auto gradients = gradients_of(m, batch, step["noise"_k]);
      apply(step, gradients);
      return gradients[0];
    });
  };

  if (group == nullptr) return run([&](auto& /*step*/, const auto& gradients) { descend(gradients); });
  hl::sync_replicas_optimizer optimizer{*group, descend};
  run([&](auto& step, auto& gradients) { optimizer.apply_gradients(step, gradients); },
      optimizer.make_session_run_hook());
}

inline void train_on(int replicas, const std::filesystem::path& directory, std::int64_t fatal_step = 0) {
  if (replicas == 1) return train(nullptr, directory, fatal_step);
  hl::thread_replicas{replicas}.run([&](hl::replica_group& group) { train(&group, directory, fatal_step); });
}

}  // namespace released
