#pragma once

// Under set_learning_rate, a saved rate is the schedule's value times its group's share. A relaunch that edits one
// group's rate must therefore restore the ratios that the program now gives, and not the other groups' saved rates.

#include <hookline/adapters/torch/learning_rate.hpp>
#include <hookline/state/state.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace hookline::detail {

/// Options of a user's own may lack `get_lr`, which then throws.
[[nodiscard]] inline bool has_several_rates(const torch::optim::Optimizer& optimizer) try {
  return optimizer.param_groups().size() > 1 && highest_rate(optimizer) > 0 && optimizer.defaults().get_lr() >= 0;
} catch (const c10::Error&) {
  return false;
}

/// There is a name for each group, which is empty for one that has no parameters.
inline void save_rates(const torch::optim::Optimizer& optimizer, const std::vector<std::string>& names,
                       state_writer& writer) {
  if (!has_several_rates(optimizer)) return;
  const auto highest = highest_rate(optimizer);
  const state_writer::scope ahead_of_the_update{writer, mark::changes_at_any_time};
  writer.write("are_scheduled", optimizer.defaults().get_lr() == highest);
  const state_writer::scope chosen_by_the_program{writer, mark::hyperparameter};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) writer.write("shares." + names[i], share_of(optimizer.param_groups()[i], highest));
  }
}

/// Call it after the groups' options have been restored.
inline void restore_rates(torch::optim::Optimizer& optimizer, const std::vector<std::string>& names,
                          state_reader& reader) {
  const bool are_scheduled = reader.contains("are_scheduled") && reader.read_now<bool>("are_scheduled");
  if (!reader.is_partial()) reader.skip();
  if (!are_scheduled || reader.is_checking() || reader.is_partial()) return;
  auto& groups = optimizer.param_groups();
  std::vector<double> shares;
  shares.reserve(names.size());
  for (const auto& name : names) shares.push_back(reader.read_now("shares." + name, -1.0));
  const auto first = std::find(shares.begin(), shares.end(), 1.0);
  if (first == shares.end()) return;
  const auto highest = groups[first - shares.begin()].options().get_lr();
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (shares[i] >= 0 && shares[i] != share_of(groups[i], highest)) groups[i].options().set_lr(highest * shares[i]);
  }
  optimizer.defaults().set_lr(highest);
}

}  // namespace hookline::detail
