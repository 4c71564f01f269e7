#pragma once

// The model and the hooks that the session's tests share.

#include <hookline/hookline.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;
using namespace std::chrono_literals;

using step_list = std::vector<std::int64_t>;

struct toy {
  BOOST_HANA_DEFINE_STRUCT(toy, (float, weight));
};

/// A step that adds 1 to the weight, which is also its loss.
inline auto add_one(toy& model) {
  return [&model](auto& step) { return step.outputs("loss"_k = ++model.weight); };
}

/// Notes the steps at which it is due.
struct due_steps {
  hl::cadence cadence;
  step_list* seen;

  void after_run(auto& step, const auto& /*values*/) const { seen->push_back(step.number()); }
};

inline step_list saved_steps(const std::filesystem::path& directory) {
  step_list found;
  for (const auto& checkpoint : hl::list_checkpoints(directory)) found.push_back(checkpoint.step);
  return found;
}

inline float saved_weight(const std::filesystem::path& directory, std::int64_t step) {
  toy model{};
  hl::load_state(hl::checkpoint_path(directory, step), model);
  return model.weight;
}
