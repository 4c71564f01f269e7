#pragma once

#include <hookline/adapters/torch/module.hpp>

#include <cstddef>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// Which parameters a step has used. Replicas average it after the gradients, as one number for each, and so learn
/// which any of them has used. Taking that mean gives those parameters a gradient, and leaves the others without.
struct parameter_usage {
  struct record {
    std::string name;
    at::Tensor parameter;
    at::Tensor gradient;
    bool is_used;
  };

  std::vector<record> records;
};

}  // namespace detail

template <>
struct tensor_traits<detail::parameter_usage> {
  static tensor_view view(const detail::parameter_usage& usage) {
    return {dtype::f32, {usage.records.size()}, nullptr};
  }

  static void to_host(const detail::parameter_usage& usage, std::span<std::byte> bytes) {
    for (const auto& one : usage.records) {
      const float is_used =
          one.is_used || at::any(one.gradient).item<bool>() ? 1 : 0;  // The program may have added to it.
      std::memcpy(bytes.data(), &is_used, sizeof is_used);
      bytes = bytes.subspan(sizeof is_used);
    }
  }

  static void from_host(detail::parameter_usage& usage, std::span<const std::byte> bytes) {
    for (auto& one : usage.records) {
      float share = 0;
      std::memcpy(&share, bytes.data(), sizeof share);
      bytes = bytes.subspan(sizeof share);
      one.is_used = share > 0;
      one.parameter.mutable_grad() = one.is_used ? one.gradient : at::Tensor{};
    }
  }
};

/// Gradients by parameter name. It is a state, so replicas can average it and a debugger can dump it.
class torch_gradients : public std::map<std::string, at::Tensor> {
 public:
  using by_name = std::map<std::string, at::Tensor>;
  using by_name::by_name;

  torch_gradients() = default;
  torch_gradients(by_name gradients) : by_name{std::move(gradients)} {}  // NOLINT(*-explicit-*): it is such a map.

  /// What `gradients_of` gives.
  explicit torch_gradients(const detail::module_object auto& module) {
    std::unordered_set<const void*> seen;
    for (const auto& item : detail::parameters_of(module)) {
      if (!item->requires_grad() || !seen.insert(item->unsafeGetTensorImpl()).second) continue;
      const bool is_used = item->grad().defined();
      const auto gradient = is_used ? item->grad() : at::zeros_like(item->detach());
      emplace(item.key(), gradient);
      usage_.records.push_back({item.key(), item.value(), gradient, is_used});
    }
  }

  /// Does what `set_gradients` says, for the module that these are the gradients of.
  void assign_to_parameters(const torch_gradients& source) {
    const at::NoGradGuard no_grad;
    std::unordered_set<std::string> unused;
    for (const auto& one : source.usage_.records) {
      const auto given = source.find(one.name);
      if (!one.is_used && given != source.end() && !at::any(given->second).item<bool>()) unused.insert(one.name);
    }
    for (const auto& item : source) {
      if (!contains(item.first)) detail::fail("the module has no parameter '{}' that requires a gradient", item.first);
    }
    for (auto& one : usage_.records) {
      const auto given = source.find(one.name);
      if (given == source.end()) continue;
      if (!one.gradient.is_same(given->second)) one.gradient.copy_(given->second);
      one.parameter.mutable_grad() = unused.contains(one.name) ? at::Tensor{} : one.gradient;
    }
  }

 private:
  friend state_traits<torch_gradients>;

  detail::parameter_usage usage_;
};

template <>
struct state_traits<torch_gradients> {
  static void save(const torch_gradients& gradients, state_writer& writer) {
    writer.write(static_cast<const torch_gradients::by_name&>(gradients));
    if (writer.is_marked(detail::mark::averaged)) writer.write("hookline/usage", gradients.usage_);
  }

  static void restore(torch_gradients& gradients, state_reader& reader) {
    if (!reader.contains("hookline/usage")) return reader.read(static_cast<torch_gradients::by_name&>(gradients));
    for (auto& [name, gradient] : gradients) reader.read(name, gradient);
    reader.read("hookline/usage", gradients.usage_);
  }
};

/// Handles to the gradients of the parameters that require one. A tied weight is there once. A parameter that the step
/// left without a gradient has zeros here, so that all replicas have the same entries. It gets their mean only if some
/// replica used it, so an optimizer passes over it exactly when it would in one process.
[[nodiscard]] torch_gradients gradients_of(const torch_module auto& module) {
  return torch_gradients{detail::module_of(module)};
}

/// Makes these the gradients that the optimizer's next step applies. It copies only those that are not already.
void set_gradients(const torch_module auto& module, const torch_gradients& gradients) {
  gradients_of(module).assign_to_parameters(gradients);
}

}  // namespace hookline
