#pragma once

#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer_kinds.hpp>
#include <hookline/state/state.hpp>

#include <torch/optim/optimizer.h>

#include <algorithm>
#include <concepts>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>

namespace hookline {

/// Sets the rate of every parameter group. Call it in the step, with a function of the global step.
inline void set_learning_rate(torch::optim::Optimizer& optimizer, double rate) {
  for (auto& group : optimizer.param_groups()) group.options().set_lr(rate);
}

/// LibTorch keys an optimizer's state by address, and only the module knows the names.
template <std::derived_from<torch::optim::Optimizer> T>
struct state_traits<T> {
  static void save(const T& /*optimizer*/, state_writer& /*writer*/) {
    static_assert(std::is_void_v<T>,
                  "hookline: an optimizer is saved by its parameters' names, which only their module knows; put both "
                  "in a hookline::torch_state{module, optimizer}");
  }
  static void restore(T& /*optimizer*/, state_reader& /*reader*/) {}
};

namespace detail {

/// Before LibTorch 2.1 the key was the address as text.
template <class States>
[[nodiscard]] States::key_type state_key(const States& /*states*/, const at::Tensor& parameter) {
  if constexpr (std::same_as<typename States::key_type, std::string>) {
    return (std::ostringstream{} << parameter.unsafeGetTensorImpl()).str();
  } else {
    return parameter.unsafeGetTensorImpl();
  }
}

/// An optimizer whose parameters have their names. A tied weight goes by the first of its names in alphabetical order,
/// and a group by the first of its parameters', so nothing depends on the order in which they were registered.
class named_optimizer {
 public:
  named_optimizer(const torch::nn::Module& module, torch::optim::Optimizer& optimizer)
      : optimizer_{optimizer}, kind_{kind_of(optimizer)} {
    std::unordered_map<const void*, std::string> names;
    for (const auto& item : module.named_parameters()) {
      auto& name = names[item->unsafeGetTensorImpl()];
      if (name.empty() || item.key() < name) name = item.key();
    }
    for (auto& group : optimizer.param_groups()) {
      std::string first;
      for (const auto& parameter : group.params()) {
        const auto named = names.find(parameter.unsafeGetTensorImpl());
        if (named == names.end()) {
          fail("the optimizer has a parameter, {}, that is not in the module; register it with register_parameter",
               describe(view_of(parameter)));
        }
        parameters_.emplace("state." + named->second, parameter);
        if (first.empty() || named->second < first) first = named->second;
      }
      if (!first.empty()) groups_.emplace("groups." + first, &group.options());
    }
  }

  void save(state_writer& writer) const {
    writer.write("kind", std::string{kind_.name});
    for (const auto& [name, options] : groups_) writer.write(name, kind_.options(*options));
    for (const auto& [name, parameter] : parameters_) {
      const auto kept = optimizer_.state().find(state_key(optimizer_.state(), parameter));
      if (kept == optimizer_.state().end()) continue;
      const auto inside = writer.enter(name);
      const auto fields = kind_.fields(*kept->second);
      if (fields.step != nullptr) writer.write("step", *fields.step);
      for (const auto& buffer : fields.buffers) {
        if (buffer.value->defined()) writer.write(buffer.name, *buffer.value);
      }
    }
  }

  void restore(state_reader& reader) const {
    if (const auto saved = reader.read_now("kind", std::string{kind_.name}); saved != kind_.name) {
      reader.skip();
      return reader.refuse(fmt::format("expected {}, found {}", kind_.name, saved));
    }
    for (const auto& [name, options] : groups_) reader.read(name, kind_.options(*options));
    for (const auto& [name, parameter] : parameters_) {
      const auto key = state_key(optimizer_.state(), parameter);
      if (!reader.contains(name)) {
        if (reader.is_committing() && !reader.is_partial()) optimizer_.state().erase(key);
        continue;
      }
      const auto inside = reader.enter(name);
      decltype(kind_.make_state()) stand_in;
      auto& kept = reader.is_committing() ? optimizer_.state()[key] : stand_in;
      if (!kept) kept = kind_.make_state();
      restore_fields(kind_.fields(*kept), parameter, reader);
    }
  }

 private:
  /// The checking pass tries each buffer against the parameter, and so allocates nothing.
  static void restore_fields(const parameter_fields& fields, at::Tensor parameter, state_reader& reader) {
    if (fields.step != nullptr) reader.read("step", *fields.step);
    for (const auto& [name, value, is_optional] : fields.buffers) {
      if (is_optional && !reader.contains(name)) {
        if (!reader.is_partial()) value->reset();
      } else if (reader.is_checking()) {
        reader.read(name, parameter);
      } else {
        if (!value->defined() || value->sizes() != parameter.sizes()) *value = at::zeros_like(parameter.detach());
        reader.read(name, *value);
      }
    }
  }

  torch::optim::Optimizer& optimizer_;
  optimizer_kind kind_;
  std::map<std::string, torch::optim::OptimizerOptions*> groups_;
  std::map<std::string, at::Tensor> parameters_;
};

}  // namespace detail
}  // namespace hookline
