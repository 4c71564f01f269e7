#pragma once

#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer_kinds.hpp>
#include <hookline/state/state.hpp>

#include <torch/optim/optimizer.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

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
    for (const auto& item : module.named_parameters()) {
      auto& name = names_[item->unsafeGetTensorImpl()];
      if (name.empty() || item.key() < name) name = item.key();
      by_name_.emplace(item.key(), item.value());
    }
  }

  void save(state_writer& writer) const {
    writer.write("kind", std::string{kind_.name});
    const auto groups = members_of_groups();
    if (groups.size() > 1) writer.write("members", as_text(groups));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].empty()) continue;
      const state_writer::scope chosen_by_the_program{writer, mark::hyperparameter};
      writer.write(path_of(groups[i]), kind_.options(optimizer_.param_groups()[i].options()));
    }
    for (const auto& [name, parameter] : parameters_of(groups)) {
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
    const auto groups = restore_groups(reader);
    for (const auto& [name, parameter] : parameters_of(groups)) {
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
  using members = std::vector<std::string>;

  [[nodiscard]] static std::string path_of(const members& group) { return "groups." + std::ranges::min(group); }

  /// A line for each group, with a tab after each name.
  [[nodiscard]] static std::string as_text(const std::vector<members>& groups) {
    std::string text;
    for (const auto& group : groups) {
      for (const auto& name : group) (text += name) += '\t';
      text += '\n';
    }
    return text;
  }

  [[nodiscard]] static std::vector<members> from_text(const std::string& text) {
    std::vector<members> groups;
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) {
      auto& group = groups.emplace_back();
      std::istringstream names{line};
      for (std::string name; std::getline(names, name, '\t');) group.push_back(name);
    }
    return groups;
  }

  [[nodiscard]] std::vector<members> members_of_groups() const {
    std::vector<members> groups;
    for (auto& group : optimizer_.param_groups()) {
      auto& names = groups.emplace_back();
      for (const auto& parameter : group.params()) {
        const auto named = names_.find(parameter.unsafeGetTensorImpl());
        if (named == names_.end()) {
          fail("the optimizer has a parameter, {}, that is not in the module; register it with register_parameter",
               describe(view_of(parameter)));
        }
        names.push_back(named->second);
      }
    }
    return groups;
  }

  /// Each parameter, by the path of its state.
  [[nodiscard]] std::map<std::string, at::Tensor> parameters_of(const std::vector<members>& groups) const {
    std::map<std::string, at::Tensor> parameters;
    for (const auto& group : groups) {
      for (const auto& name : group) parameters.emplace("state." + name, by_name_.at(name));
    }
    return parameters;
  }

  /// The groups as they were saved, if training can have added or dropped the last ones. Otherwise, as they are.
  [[nodiscard]] std::vector<members> groups_to_restore(state_reader& reader) const {
    auto groups = members_of_groups();
    const auto saved = from_text(reader.contains("members") ? reader.read_now<std::string>("members") : "");
    if (const auto inside = reader.enter("groups"); !reader.resizes() || reader.is_partial()) return groups;
    while (groups.size() > 1 && !groups.back().empty() && !reader.contains(path_of(groups.back()))) groups.pop_back();
    const auto is_known = [this](const std::string& name) { return by_name_.contains(name); };
    while (groups.size() < saved.size() && std::ranges::all_of(saved[groups.size()], is_known)) {
      groups.push_back(saved[groups.size()]);
    }
    return groups;
  }

  std::vector<members> restore_groups(state_reader& reader) const {
    auto groups = groups_to_restore(reader);
    auto& live = optimizer_.param_groups();
    if (reader.is_committing()) {
      for (; live.size() > groups.size(); live.pop_back()) {
        for (const auto& dropped : live.back().params())
          optimizer_.state().erase(state_key(optimizer_.state(), dropped));
      }
      while (live.size() < groups.size()) {
        std::vector<at::Tensor> added;
        for (const auto& name : groups[live.size()]) added.push_back(by_name_.at(name));
        optimizer_.add_param_group(added);
      }
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      auto& options = i < live.size() ? live[i].options() : optimizer_.defaults();
      if (!groups[i].empty()) reader.read(path_of(groups[i]), kind_.options(options));
    }
    return groups;
  }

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
  std::unordered_map<const void*, std::string> names_;
  std::unordered_map<std::string, at::Tensor> by_name_;
};

}  // namespace detail
}  // namespace hookline
