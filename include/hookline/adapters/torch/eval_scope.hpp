#pragma once

#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/module.hpp>

#include <torch/version.h>

#include <forward_list>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// Puts a generator back as it was. It avoids setting the state, since for a CUDA generator that also reseeds the
/// dropout of cuDNN's recurrent layers, which has a state of its own.
class generator_scope {
 public:
  explicit generator_scope(at::Generator generator)
      : generator_{std::move(generator)}, bytes_{state_of_generator(generator_)} {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204
    if (!generator_.device().is_cuda()) return;
    const std::lock_guard lock{generator_.mutex()};
    set_aside_ = generator_.graphsafe_get_state();
    generator_.graphsafe_set_state(generator_.clone());
#endif
  }
  generator_scope(const generator_scope&) = delete;

  ~generator_scope() {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204
    if (const std::lock_guard lock{generator_.mutex()}; set_aside_.defined())
      generator_.graphsafe_set_state(set_aside_);
#endif
    if (!state_of_generator(generator_).equal(bytes_)) set_state_of_generator(generator_, bytes_);
  }

 private:
  at::Generator generator_;
  at::Tensor bytes_;
  at::Generator set_aside_;  ///< The state itself, while a copy stands in for it.
};

}  // namespace detail

/// Puts a module in evaluation mode, with no gradients, for as long as it lives. Afterwards each submodule is in the
/// mode that it had, and the default generators are where they were, so the training run is as if nothing had happened.
class [[nodiscard]] torch_eval_scope {
 public:
  explicit torch_eval_scope(const torch_module auto& module) {
    for (const auto& each : detail::default_generators()) generators_.emplace_front(each.generator);
    note_modes(detail::module_of(module));
    detail::module_of(module).eval();
  }
  torch_eval_scope(const torch_eval_scope&) = delete;

  ~torch_eval_scope() {
    for (const auto& restore_mode : modes_) restore_mode();
  }

 private:
  /// Parents come first, since `train` sets a module's children too.
  void note_modes(torch::nn::Module& module) {
    modes_.emplace_back([&module, was_training = module.is_training()] { module.train(was_training); });
    for (const auto& child : module.children()) note_modes(*child);
  }

  void note_modes(const torch::jit::Module& module) {
    for (auto each : module.modules()) {
      modes_.emplace_back([each, was_training = each.is_training()]() mutable { each.train(was_training); });
    }
  }

  at::NoGradGuard no_grad_;
  std::vector<std::function<void()>> modes_;
  std::forward_list<detail::generator_scope> generators_;
};

}  // namespace hookline
