#pragma once

#include <hookline/adapters/torch/module.hpp>
#include <hookline/state/frozen.hpp>

#include <torch/optim/optimizer.h>

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

namespace hookline::detail {

/// The parameters of a module that training never changes: those of one of its parts, or any list of them.
class frozen_parameters {
 public:
  frozen_parameters() = default;

  // NOLINTBEGIN(*-explicit-*): a torch_state is given the mark itself.
  template <torch_module Part>
  frozen_parameters(const frozen<Part>& part) {
    for (const auto& item : parameters_of(module_of(*part))) parameters_.push_back(item.value());
  }
  frozen_parameters(const frozen<std::vector<at::Tensor>>& listed) : parameters_{*listed} {}
  // NOLINTEND(*-explicit-*)

  /// Marks them among a module's entries, but for any that the optimizer is training, as after a thaw. That may be
  /// null.
  void mark(std::span<state_entry> entries, const torch::optim::Optimizer* optimizer) const {
    if (parameters_.empty()) return;
    std::unordered_set<const void*> addresses;
    for (const auto& parameter : parameters_) addresses.insert(address_of(parameter));
    if (optimizer != nullptr) {
      for (const auto& group : optimizer->param_groups()) {
        for (const auto& parameter : group.params()) {
          if (parameter.requires_grad()) addresses.erase(address_of(parameter));
        }
      }
    }
    addresses.erase(nullptr);
    for (auto& entry : entries) {
      if (addresses.contains(entry.view.data) || addresses.contains(entry.device_address)) freeze(entry, version_);
    }
  }

  /// Says that a restore has given them other values.
  void renew() noexcept { version_ = new_frozen_version(); }

 private:
  [[nodiscard]] static const void* address_of(const at::Tensor& parameter) {
    return parameter.defined() && is_stored_as_seen(parameter) ? parameter.data_ptr() : nullptr;
  }

  std::vector<at::Tensor> parameters_;
  std::uint32_t version_ = new_frozen_version();
};

}  // namespace hookline::detail
