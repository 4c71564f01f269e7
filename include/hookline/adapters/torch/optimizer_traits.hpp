#pragma once

// How an optimizer says what it holds, and what LibTorch's own hold, by the names that Python gives it.

#include <hookline/adapters/torch/parameter_tensor.hpp>
#include <hookline/state/state.hpp>

#include <torch/optim/adagrad.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {
struct bound_fields;
}

/// A name, and a reference to one thing that an optimizer holds.
class optimizer_field {
 public:
  /// A tensor may be undefined or sparse, and may change its shape. A restore makes it on its parameter's device.
  optimizer_field(std::string name, at::Tensor& value, detail::tensor_fit fit = detail::tensor_fit::any)
      : name_{std::move(name)}, tensor_{&value}, fit_{fit} {}

  /// Any other state.
  template <state T>
  optimizer_field(std::string name, T& value) : name_{std::move(name)}, value_{value} {}

 private:
  friend struct state_traits<detail::bound_fields>;

  std::string name_;
  at::Tensor* tensor_ = nullptr;
  detail::tensor_fit fit_ = detail::tensor_fit::any;
  state_ref value_;
};

using optimizer_fields = std::vector<optimizer_field>;

/// Makes an optimizer of your own a state. A specialisation has these static members:
///
///     optimizer_fields members(Optimizer&);       what the class itself holds, which may be nothing
///     optimizer_fields options(Options&);         if it has its own type of options, which are hyperparameters
///     optimizer_fields parameter_state(State&);   if it keeps its own type in `state()`, which needs a default
///     constructor std::string_view name;                      if a checkpoint is to outlive a renaming of the class
///
/// A subclass of one of LibTorch's optimizers takes the last three from that one, unless it gives them.
template <class Optimizer>
struct optimizer_traits {
  static constexpr bool is_missing = true;
};

namespace detail {

struct has_no_members {
  static optimizer_fields members(torch::optim::Optimizer& /*of*/) { return {}; }
};

template <class Options, class State>
struct adam_traits : has_no_members {
  static optimizer_fields options(Options& of) {
    return {{"lr", of.lr()},
            {"betas", of.betas()},
            {"eps", of.eps()},
            {"weight_decay", of.weight_decay()},
            {"amsgrad", of.amsgrad()}};
  }

  static optimizer_fields parameter_state(State& of) {
    return {{"step", of.step()},
            {"exp_avg", of.exp_avg(), tensor_fit::like},
            {"exp_avg_sq", of.exp_avg_sq(), tensor_fit::like},
            {"max_exp_avg_sq", of.max_exp_avg_sq(), tensor_fit::like_or_absent}};
  }
};

}  // namespace detail

template <>
struct optimizer_traits<torch::optim::SGD> : detail::has_no_members {
  static constexpr std::string_view name = "SGD";

  static optimizer_fields options(torch::optim::SGDOptions& of) {
    return {{"lr", of.lr()},
            {"momentum", of.momentum()},
            {"dampening", of.dampening()},
            {"weight_decay", of.weight_decay()},
            {"nesterov", of.nesterov()}};
  }

  static optimizer_fields parameter_state(torch::optim::SGDParamState& of) {
    return {{"momentum_buffer", of.momentum_buffer(), detail::tensor_fit::like}};
  }
};

template <>
struct optimizer_traits<torch::optim::Adam>
    : detail::adam_traits<torch::optim::AdamOptions, torch::optim::AdamParamState> {
  static constexpr std::string_view name = "Adam";
};

template <>
struct optimizer_traits<torch::optim::AdamW>
    : detail::adam_traits<torch::optim::AdamWOptions, torch::optim::AdamWParamState> {
  static constexpr std::string_view name = "AdamW";
};

template <>
struct optimizer_traits<torch::optim::RMSprop> : detail::has_no_members {
  static constexpr std::string_view name = "RMSprop";

  static optimizer_fields options(torch::optim::RMSpropOptions& of) {
    return {{"lr", of.lr()},
            {"alpha", of.alpha()},
            {"eps", of.eps()},
            {"weight_decay", of.weight_decay()},
            {"momentum", of.momentum()},
            {"centered", of.centered()}};
  }

  static optimizer_fields parameter_state(torch::optim::RMSpropParamState& of) {
    return {{"step", of.step()},
            {"square_avg", of.square_avg(), detail::tensor_fit::like},
            {"momentum_buffer", of.momentum_buffer(), detail::tensor_fit::like_or_absent},
            {"grad_avg", of.grad_avg(), detail::tensor_fit::like_or_absent}};
  }
};

template <>
struct optimizer_traits<torch::optim::Adagrad> : detail::has_no_members {
  static constexpr std::string_view name = "Adagrad";

  static optimizer_fields options(torch::optim::AdagradOptions& of) {
    return {{"lr", of.lr()},
            {"lr_decay", of.lr_decay()},
            {"weight_decay", of.weight_decay()},
            {"initial_accumulator_value", of.initial_accumulator_value()},
            {"eps", of.eps()}};
  }

  static optimizer_fields parameter_state(torch::optim::AdagradParamState& of) {
    return {{"step", of.step()}, {"sum", of.sum(), detail::tensor_fit::like}};
  }
};

namespace detail {

/// Fields as a state, with the parameter that their tensors belong to.
struct bound_fields {
  optimizer_fields fields;
  at::Tensor parameter{};
};

}  // namespace detail

template <>
struct state_traits<detail::bound_fields> {
  static void save(const detail::bound_fields& all, state_writer& writer) {
    for (const auto& field : all.fields) {
      field.tensor_ != nullptr ? detail::save_parameter_tensor(field.name_, *field.tensor_, writer)
                               : writer.write(field.name_, field.value_);
    }
  }

  static void restore(const detail::bound_fields& all, state_reader& reader) {
    for (const auto& field : all.fields) {
      field.tensor_ != nullptr
          ? detail::restore_parameter_tensor(field.name_, *field.tensor_, all.parameter, field.fit_, reader)
          : reader.read(field.name_, field.value_);
    }
  }
};

}  // namespace hookline
