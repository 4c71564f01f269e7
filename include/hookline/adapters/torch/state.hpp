#pragma once

#include <hookline/adapters/torch/frozen_parameters.hpp>
#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer.hpp>
#include <hookline/adapters/torch/saved_gradients.hpp>
#include <hookline/adapters/torch/saved_modes.hpp>
#include <hookline/adapters/torch/script_attributes.hpp>
#include <hookline/state/fenced.hpp>
#include <hookline/state/state.hpp>

#include <torch/csrc/jit/runtime/graph_executor.h>

#include <concepts>
#include <type_traits>
#include <unordered_set>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

struct no_optimizer {};

/// TorchScript optimises a graph after its first calls in each process, and then rounds otherwise. A resumed run would
/// differ from an unbroken one, so making one of these for a script turns that off on this thread.
template <class Model>
struct steady_rounding {
  steady_rounding() {
    if constexpr (std::same_as<decltype(module_of(std::declval<const Model&>())), torch::jit::Module&>) {
      torch::jit::setGraphExecutorOptimize(false);
    }
  }
};

/// A tied weight goes by the first of its names in alphabetical order, so the order of registration does not matter.
[[nodiscard]] inline parameter_map parameters_by_name(const std::vector<named_tensor>& named) {
  parameter_map parameters;
  for (const auto& item : named) parameters.emplace(item.key(), item.value());
  std::unordered_set<const void*> seen;
  std::erase_if(parameters, [&](const auto& item) { return !seen.insert(item.second.unsafeGetTensorImpl()).second; });
  return parameters;
}

template <class Model, class Plain = std::remove_cvref_t<Model>>
using held_module = std::conditional_t<module_handle<Plain> && std::copyable<Plain>, Plain, Model>;

}  // namespace detail

/// All that a LibTorch run needs in order to resume: a module, its gradients, its optimizer and the default generators.
/// `torch_state{net, adam}` refers to a variable, and keeps a temporary or a module's holder. `torch_state{net}` is for
/// a step that updates the weights by hand. A last argument, such as `frozen{net->encoder}`, marks
/// parameters that training never changes.
template <torch_module Model, class Optimizer = torch::optim::Optimizer&>
  requires std::derived_from<std::remove_reference_t<Optimizer>, torch::optim::Optimizer> ||
           std::same_as<Optimizer, detail::no_optimizer>
struct torch_state {
  Model model;
  Optimizer optimizer;
  detail::frozen_parameters frozen{};
  [[no_unique_address]] detail::steady_rounding<Model> rounding{};
};

template <torch_module Model>
struct torch_state<Model, detail::no_optimizer> {
  Model model;
  detail::frozen_parameters frozen{};
  [[no_unique_address]] detail::steady_rounding<Model> rounding{};
};

template <class Model, class Optimizer>
torch_state(Model&&, Optimizer&&) -> torch_state<detail::held_module<Model>, Optimizer>;
template <class Model, class Optimizer, class Part>
torch_state(Model&&, Optimizer&&, frozen<Part>) -> torch_state<detail::held_module<Model>, Optimizer>;
template <torch_module Model, class Part>
torch_state(Model&&, frozen<Part>) -> torch_state<detail::held_module<Model>, detail::no_optimizer>;
template <torch_module Model>
torch_state(Model&&) -> torch_state<detail::held_module<Model>, detail::no_optimizer>;

template <class Model, class Optimizer>
struct state_traits<torch_state<Model, Optimizer>> {
  static void save(const torch_state<Model, Optimizer>& whole, state_writer& writer) {
    const auto& module = detail::module_of(whole.model);
    const auto parameters = detail::parameters_by_name(detail::parameters_of(module));
    save_model(whole, writer);
    writer.write("generators", torch_generators{});
    if constexpr (has_optimizer) {
      const auto inside = writer.enter("optimizer");
      detail::named_optimizer{parameters, whole.optimizer}.save(writer, true);
    }
    const state_writer::scope ahead_of_the_update{writer, detail::mark::changes_at_any_time};
    detail::save_modes(module, parameters, writer);
    detail::save_gradients(parameters, writer);
    const auto inside = writer.enter("attributes");
    detail::save_attributes(module, writer);
  }

  static void restore(torch_state<Model, Optimizer>& whole, state_reader& reader) {
    const auto& module = detail::module_of(whole.model);
    if (reader.is_committing() && reader.contains("model")) whole.frozen.renew();
    reader.read("model", whole.model);
    reader.read("generators", torch_generators{});
    const auto parameters = detail::parameters_by_name(detail::parameters_of(module));
    if constexpr (has_optimizer) {
      const auto inside = reader.enter("optimizer");
      detail::named_optimizer{parameters, whole.optimizer}.restore(reader);
    }
    detail::restore_modes(module, parameters, reader);
    detail::restore_gradients(parameters, reader);
    const auto inside = reader.enter("attributes");
    detail::restore_attributes(module, reader);
  }

 private:
  static constexpr bool has_optimizer = !std::same_as<Optimizer, detail::no_optimizer>;

  static void save_model(const torch_state<Model, Optimizer>& whole, state_writer& writer) {
    const auto inside = writer.enter("model");
    const auto entries = writer.write_and_list(detail::state_source::of(whole.model));
    if constexpr (has_optimizer) {
      whole.frozen.mark(entries, &whole.optimizer);
    } else {
      whole.frozen.mark(entries, nullptr);
    }
  }
};

}  // namespace hookline
