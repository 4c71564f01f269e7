#pragma once

#include <hookline/adapters/torch/module.hpp>

#include <map>
#include <string>
#include <unordered_set>

namespace hookline {

/// Gradients by parameter name. It is a state, so replicas can average it and a debugger can dump it.
using torch_gradients = std::map<std::string, at::Tensor>;

/// Handles to the gradients of the parameters that require one. Where the step left none, the parameter is given zeros,
/// so that all replicas have the same entries. A tied weight is there once.
[[nodiscard]] torch_gradients gradients_of(const torch_module auto& module) {
  torch_gradients gradients;
  std::unordered_set<const void*> seen;
  for (const auto& item : detail::module_of(module).named_parameters()) {
    if (!item->requires_grad() || !seen.insert(item->unsafeGetTensorImpl()).second) continue;
    if (!item->grad().defined()) item->mutable_grad() = at::zeros_like(item->detach());
    gradients.emplace(item.key(), item->grad());
  }
  return gradients;
}

/// Makes these the gradients that the optimizer's next step applies. It copies only those that are not already.
void set_gradients(const torch_module auto& module, const torch_gradients& gradients) {
  const at::NoGradGuard no_grad;
  auto own = gradients_of(module);
  for (const auto& [name, gradient] : gradients) {
    const auto target = own.find(name);
    if (target == own.end()) detail::fail("the module has no parameter '{}' that requires a gradient", name);
    if (!target->second.is_same(gradient)) target->second.copy_(gradient);
  }
}

}  // namespace hookline
