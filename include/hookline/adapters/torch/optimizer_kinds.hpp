#pragma once

// What each of LibTorch's optimizers holds, by the names that Python gives it.

#include <hookline/adapters/torch/tensor.hpp>
#include <hookline/state/state.hpp>

#include <torch/optim/adagrad.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hookline::detail {

/// A tensor that an optimizer keeps for a parameter, of the same shape.
struct optimizer_buffer {
  std::string_view name;
  at::Tensor* value;
  bool is_optional = false;  ///< Only some options use it.
};

struct parameter_fields {
  std::int64_t* step;  ///< Null if the optimizer counts none.
  std::vector<optimizer_buffer> buffers;
};

inline state_parts fields_of(torch::optim::SGDOptions& of) {
  return {{"lr", of.lr()},
          {"momentum", of.momentum()},
          {"dampening", of.dampening()},
          {"weight_decay", of.weight_decay()},
          {"nesterov", of.nesterov()}};
}

inline parameter_fields fields_of(torch::optim::SGDParamState& of) {
  return {nullptr, {{"momentum_buffer", &of.momentum_buffer()}}};
}

template <class Options>
  requires std::same_as<Options, torch::optim::AdamOptions> || std::same_as<Options, torch::optim::AdamWOptions>
state_parts fields_of(Options& of) {
  return {{"lr", of.lr()},
          {"betas", of.betas()},
          {"eps", of.eps()},
          {"weight_decay", of.weight_decay()},
          {"amsgrad", of.amsgrad()}};
}

template <class State>
  requires std::same_as<State, torch::optim::AdamParamState> || std::same_as<State, torch::optim::AdamWParamState>
parameter_fields fields_of(State& of) {
  return {
      &of.step(),
      {{"exp_avg", &of.exp_avg()}, {"exp_avg_sq", &of.exp_avg_sq()}, {"max_exp_avg_sq", &of.max_exp_avg_sq(), true}}};
}

inline state_parts fields_of(torch::optim::RMSpropOptions& of) {
  return {{"lr", of.lr()},
          {"alpha", of.alpha()},
          {"eps", of.eps()},
          {"weight_decay", of.weight_decay()},
          {"momentum", of.momentum()},
          {"centered", of.centered()}};
}

inline parameter_fields fields_of(torch::optim::RMSpropParamState& of) {
  return {&of.step(),
          {{"square_avg", &of.square_avg()},
           {"momentum_buffer", &of.momentum_buffer(), true},
           {"grad_avg", &of.grad_avg(), true}}};
}

inline state_parts fields_of(torch::optim::AdagradOptions& of) {
  return {{"lr", of.lr()},
          {"lr_decay", of.lr_decay()},
          {"weight_decay", of.weight_decay()},
          {"initial_accumulator_value", of.initial_accumulator_value()},
          {"eps", of.eps()}};
}

inline parameter_fields fields_of(torch::optim::AdagradParamState& of) { return {&of.step(), {{"sum", &of.sum()}}}; }

/// One kind of optimizer with its types erased, since a program may choose its optimizer as it runs.
struct optimizer_kind {
  std::string_view name;
  bool (*describes)(const torch::optim::Optimizer&);
  state_parts (*options)(torch::optim::OptimizerOptions&);
  parameter_fields (*fields)(torch::optim::OptimizerParamState&);
  std::unique_ptr<torch::optim::OptimizerParamState> (*make_state)();
};

template <class Optimizer, class Options, class State>
[[nodiscard]] constexpr optimizer_kind make_optimizer_kind(std::string_view name) {
  return {
      name,
      [](const torch::optim::Optimizer& optimizer) { return dynamic_cast<const Optimizer*>(&optimizer) != nullptr; },
      [](torch::optim::OptimizerOptions& options) { return fields_of(dynamic_cast<Options&>(options)); },
      [](torch::optim::OptimizerParamState& kept) { return fields_of(dynamic_cast<State&>(kept)); },
      []() -> std::unique_ptr<torch::optim::OptimizerParamState> { return std::make_unique<State>(); }};
}

[[nodiscard]] inline optimizer_kind kind_of(const torch::optim::Optimizer& optimizer) {
  namespace optim = torch::optim;
  for (const auto& kind : {
           make_optimizer_kind<optim::SGD, optim::SGDOptions, optim::SGDParamState>("SGD"),
           make_optimizer_kind<optim::Adam, optim::AdamOptions, optim::AdamParamState>("Adam"),
           make_optimizer_kind<optim::AdamW, optim::AdamWOptions, optim::AdamWParamState>("AdamW"),
           make_optimizer_kind<optim::RMSprop, optim::RMSpropOptions, optim::RMSpropParamState>("RMSprop"),
           make_optimizer_kind<optim::Adagrad, optim::AdagradOptions, optim::AdagradParamState>("Adagrad"),
       }) {
    if (kind.describes(optimizer)) return kind;
  }
  fail("cannot save an optimizer of type {}: expected SGD, Adam, AdamW, RMSprop or Adagrad",
       c10::demangle(typeid(optimizer).name()));
}

}  // namespace hookline::detail
