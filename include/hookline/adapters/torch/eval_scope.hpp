#pragma once

#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/module.hpp>

#include <utility>
#include <vector>

namespace hookline {

/// Puts a module in evaluation mode, with no gradients, for as long as it lives. Afterwards each submodule is in the
/// mode that it had, and the default generators are where they were, so the training run is as if nothing had happened.
class [[nodiscard]] torch_eval_scope {
 public:
  explicit torch_eval_scope(const torch_module auto& module) {
    for (const auto& each : detail::default_generators()) {
      generators_.emplace_back(each.generator, detail::state_of_generator(each.generator));
    }
    note_modes(detail::module_of(module));
    detail::module_of(module).eval();
  }
  torch_eval_scope(const torch_eval_scope&) = delete;

  ~torch_eval_scope() {
    for (const auto& [module, was_training] : modes_) module->train(was_training);
    for (const auto& [generator, bytes] : generators_) detail::set_state_of_generator(generator, bytes);
  }

 private:
  /// Parents come first, since `train` sets a module's children too.
  void note_modes(torch::nn::Module& module) {
    modes_.emplace_back(&module, module.is_training());
    for (const auto& child : module.children()) note_modes(*child);
  }

  at::NoGradGuard no_grad_;
  std::vector<std::pair<torch::nn::Module*, bool>> modes_;
  std::vector<std::pair<at::Generator, at::Tensor>> generators_;
};

}  // namespace hookline
