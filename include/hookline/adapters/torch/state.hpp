#pragma once

#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer.hpp>
#include <hookline/state/state.hpp>

#include <concepts>
#include <type_traits>

namespace hookline {

/// All that a LibTorch run needs in order to resume: a module, its optimizer and the default generators.
/// `torch_state{net, adam}` refers to a variable, and keeps a temporary or a module's holder.
template <torch_module Model, class Optimizer = torch::optim::Optimizer&>
  requires std::derived_from<std::remove_reference_t<Optimizer>, torch::optim::Optimizer>
struct torch_state {
  Model model;
  Optimizer optimizer;
};

template <class Model, class Optimizer, class Plain = std::remove_cvref_t<Model>>
torch_state(Model&&, Optimizer&&)
    -> torch_state<std::conditional_t<detail::module_handle<Plain> && std::copyable<Plain>, Plain, Model>, Optimizer>;

template <class Model, class Optimizer>
struct state_traits<torch_state<Model, Optimizer>> {
  static void save(const torch_state<Model, Optimizer>& whole, state_writer& writer) {
    writer.write("model", whole.model);
    writer.write("generators", torch_generators{});
    const auto inside = writer.enter("optimizer");
    named(const_cast<torch_state<Model, Optimizer>&>(whole)).save(writer);
  }

  static void restore(torch_state<Model, Optimizer>& whole, state_reader& reader) {
    reader.read("model", whole.model);
    reader.read("generators", torch_generators{});
    const auto inside = reader.enter("optimizer");
    named(whole).restore(reader);
  }

 private:
  static detail::named_optimizer named(torch_state<Model, Optimizer>& whole) {
    return {detail::module_of(whole.model), whole.optimizer};
  }
};

}  // namespace hookline
