#pragma once

// A run may freeze or thaw parts of a module as it goes. Like a rate, that is restored unless the program now starts
// otherwise.

#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/saved_gradients.hpp>
#include <hookline/state/state.hpp>

#include <concepts>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Writes the names of the frozen parameters, and of the submodules in evaluation mode. A script's mode is an
/// attribute.
template <class Module>
void save_modes(const Module& module, const parameter_map& parameters, state_writer& writer) {
  const state_writer::scope chosen_by_the_program{writer, mark::hyperparameter};
  std::string frozen;
  for (const auto& [name, parameter] : parameters) {
    if (!parameter.requires_grad()) (frozen += name) += '\n';
  }
  writer.write("frozen", std::move(frozen));
  if constexpr (std::same_as<Module, torch::nn::Module>) {
    // A whole module in that mode is being evaluated, as it may be between the last step and the final save.
    if (!module.is_training()) return;
    std::set<std::string> evaluating;
    for (const auto& part : module.named_modules({}, false)) {
      if (!part.value()->is_training()) evaluating.insert(part.key());
    }
    std::string lines;
    for (const auto& name : evaluating) (lines += name) += '\n';
    writer.write("evaluating", std::move(lines));
  }
}

/// The lines of the text with this name, in the committing pass. Release 0.1.1 saved none.
[[nodiscard]] inline std::optional<std::set<std::string>> lines_to_commit(std::string_view name, state_reader& reader) {
  if (!reader.contains(name)) return std::nullopt;
  std::istringstream text{reader.read_now<std::string>(name)};
  if (reader.is_checking()) return std::nullopt;
  std::set<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line);
  return lines;
}

template <class Module>
void restore_modes(const Module& module, const parameter_map& parameters, state_reader& reader) {
  if (const auto frozen = lines_to_commit("frozen", reader)) {
    for (const auto& [name, parameter] : parameters) {
      if (parameter.requires_grad() == frozen->contains(name)) parameter.requires_grad_(!frozen->contains(name));
    }
  }
  [[maybe_unused]] const auto evaluating = lines_to_commit("evaluating", reader);
  if constexpr (std::same_as<Module, torch::nn::Module>) {
    if (!evaluating || !module.is_training()) return;
    for (const auto& part : module.named_modules({}, false)) {  // Parents come first, since `train` reaches down.
      const bool trains = !evaluating->contains(part.key());
      if (part.value()->is_training() != trains) part.value()->train(trains);
    }
  }
}

}  // namespace hookline::detail
