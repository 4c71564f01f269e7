#pragma once

#include <hookline/adapters/torch/optimizer_kinds.hpp>
#include <hookline/adapters/torch/saved_gradients.hpp>
#include <hookline/adapters/torch/saved_rates.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/log.hpp>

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

/// Names the parameters by their places in the optimizer, as Python does.
[[nodiscard]] inline parameter_map parameters_by_place(const torch::optim::Optimizer& optimizer) {
  parameter_map parameters;
  for (const auto& group : optimizer.param_groups()) {
    for (const auto& parameter : group.params()) parameters.emplace(std::to_string(parameters.size()), parameter);
  }
  return parameters;
}

/// An optimizer whose parameters have names, where LibTorch knows them by address. A group goes by the first of its
/// parameters' names in alphabetical order, so nothing depends on the order of the groups.
class named_optimizer {
 public:
  template <std::derived_from<torch::optim::Optimizer> T>
  named_optimizer(const parameter_map& parameters, const T& optimizer)
      : optimizer_{const_cast<T&>(optimizer)}, kind_{kind_of(optimizer)}, by_name_{parameters} {
    for (const auto& [name, parameter] : parameters) names_.emplace(parameter.unsafeGetTensorImpl(), name);
  }

  /// A restore can make a group again only if the names are a module's.
  void save(state_writer& writer, bool can_make_groups) const {
    writer.write("kind", std::string{kind_.name});
    const auto groups = members_of_groups();
    if (groups.size() > 1) writer.write("members", as_text(groups));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].empty()) continue;
      const state_writer::scope chosen_by_the_program{writer, mark::hyperparameter};
      const state_writer::scope made_by_the_program{writer, can_make_groups ? mark::hyperparameter : mark::fixed};
      const auto inside = writer.enter(path_of(groups[i]));
      writer.write_element(options_of(optimizer_.param_groups()[i].options()));
    }
    for (const auto& [name, parameter] : parameters_of(groups)) {
      const auto kept = optimizer_.state().find(state_key(optimizer_.state(), parameter));
      if (kept == optimizer_.state().end() || !kept->second) continue;
      const auto inside = writer.enter(name);
      writer.write_element(state_of(*kept->second, parameter));
    }
    if (const auto own = own_members(); !own.fields.empty()) {
      const auto inside = writer.enter("own");
      writer.write_element(own);
    }
    const auto inside = writer.enter("rates");
    save_rates(optimizer_, names_of(groups), writer);
  }

  void restore(state_reader& reader) const {
    if (const auto saved = reader.read_now("kind", kind_.name); saved != kind_.name) {
      reader.skip();
      return reader.refuse(fmt::format("expected {}, found {}", kind_.name, saved));
    }
    const auto groups = restore_groups(reader);
    for (const auto& [name, parameter] : parameters_of(groups)) {
      const auto key = state_key(optimizer_.state(), parameter);
      if (!reader.contains(name) || kind_.make_state == nullptr) {
        if (reader.is_committing() && !reader.is_partial()) optimizer_.state().erase(key);
        continue;
      }
      decltype(kind_.make_state()) stand_in;
      auto& kept = reader.is_committing() ? optimizer_.state()[key] : stand_in;
      if (!kept) kept = kind_.make_state();
      reader.read(name, state_of(*kept, parameter));
    }
    restore_own_members(reader);
    const auto inside = reader.enter("rates");
    restore_rates(optimizer_, names_of(groups), reader);
  }

 private:
  using members = std::vector<std::string>;

  [[nodiscard]] static std::string path_of(const members& group) { return "groups." + std::ranges::min(group); }

  [[nodiscard]] static std::vector<std::string> names_of(const std::vector<members>& groups) {
    std::vector<std::string> names;
    names.reserve(groups.size());
    for (const auto& group : groups) names.push_back(group.empty() ? "" : std::ranges::min(group));
    return names;
  }

  [[nodiscard]] bound_fields options_of(torch::optim::OptimizerOptions& options) const {
    return {kind_.options.fields(options, "options")};
  }

  [[nodiscard]] bound_fields state_of(torch::optim::OptimizerParamState& kept, const at::Tensor& parameter) const {
    return {kind_.parameter_state.fields(kept, "parameter_state"), parameter};
  }

  [[nodiscard]] bound_fields own_members() const {
    return {kind_.members.fields(optimizer_, "members"), by_name_.empty() ? at::Tensor{} : by_name_.begin()->second};
  }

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
      if (!groups[i].empty()) reader.read(path_of(groups[i]), options_of(options));
    }
    return groups;
  }

  /// A subclass may have been saved as its base, before it had traits.
  void restore_own_members(state_reader& reader) const {
    const auto own = own_members();
    if (reader.contains("own") || reader.is_partial()) return reader.read("own", own);
    if (reader.is_committing() && !own.fields.empty()) {
      log_warning("'{}' was saved without its own members, which start fresh", reader.path());
    }
  }

  torch::optim::Optimizer& optimizer_;
  optimizer_kind kind_;
  std::unordered_map<const void*, std::string> names_;
  const parameter_map& by_name_;
};

}  // namespace detail

/// An optimizer by itself knows its parameters by their places. It holds their gradients, and not their values.
template <std::derived_from<torch::optim::Optimizer> T>
struct state_traits<T> {
  static void save(const T& optimizer, state_writer& writer) {
    const auto parameters = detail::parameters_by_place(optimizer);
    detail::named_optimizer{parameters, optimizer}.save(writer, false);
    detail::save_gradients(parameters, writer);
  }

  static void restore(T& optimizer, state_reader& reader) {
    const auto parameters = detail::parameters_by_place(optimizer);
    detail::named_optimizer{parameters, optimizer}.restore(reader);
    detail::restore_gradients(parameters, reader);
  }
};

}  // namespace hookline
