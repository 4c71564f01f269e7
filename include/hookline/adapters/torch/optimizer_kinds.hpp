#pragma once

// An optimizer's traits with their types erased, since a program may choose its optimizer as it runs.

#include <hookline/adapters/torch/optimizer_traits.hpp>
#include <hookline/support/error.hpp>

#include <concepts>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

namespace hookline {

/// An optimizer that has `optimizer_traits`.
template <class T>
concept described_optimizer =
    std::derived_from<T, torch::optim::Optimizer> && !requires { optimizer_traits<T>::is_missing; };

namespace detail {

/// Lists the fields of objects of one exact type, since a subclass may hold more.
template <class Base>
class field_lister {
 public:
  template <auto List, class Derived>
  void describe() {
    type_ = &typeid(Derived);
    list_ = [](Base& object) -> optimizer_fields { return List(static_cast<Derived&>(object)); };
  }

  [[nodiscard]] bool describes(const Base& object) const { return type_ != nullptr && *type_ == typeid(object); }

  /// `function` is the member of the traits that would describe the object.
  [[nodiscard]] optimizer_fields fields(Base& object, std::string_view function) const {
    if (describes(object)) return list_(object);
    fail(
        "cannot save the optimizer's {0}; give its hookline::optimizer_traits a function `{1}({0}&)` that lists the "
        "fields",
        c10::demangle(typeid(object).name()), function);
  }

 private:
  const std::type_info* type_ = nullptr;
  optimizer_fields (*list_)(Base&) = nullptr;
};

struct optimizer_kind {
  std::string name;
  field_lister<torch::optim::Optimizer> members;
  field_lister<torch::optim::OptimizerOptions> options;
  field_lister<torch::optim::OptimizerParamState> parameter_state;
  std::unique_ptr<torch::optim::OptimizerParamState> (*make_state)() = nullptr;
};

template <class Fields, class Argument>
Argument* argument_of(Fields (*list)(Argument&));

/// Adds what the traits of `Described` say, if that is `Optimizer` or a base of it.
template <class Optimizer, class Described>
void apply_traits([[maybe_unused]] optimizer_kind& kind) {
  using traits = optimizer_traits<Described>;
  if constexpr (std::derived_from<Optimizer, Described>) {
    if constexpr (requires { traits::name; }) kind.name = traits::name;
    if constexpr (requires { &traits::options; }) {
      kind.options.describe<&traits::options, std::remove_pointer_t<decltype(argument_of(&traits::options))>>();
    }
    if constexpr (requires { &traits::parameter_state; }) {
      using kept = std::remove_pointer_t<decltype(argument_of(&traits::parameter_state))>;
      kind.parameter_state.describe<&traits::parameter_state, kept>();
      kind.make_state = []() -> std::unique_ptr<torch::optim::OptimizerParamState> { return std::make_unique<kept>(); };
    }
  }
}

template <class... Optimizers>
struct optimizer_list {
  template <described_optimizer Optimizer>
  [[nodiscard]] static optimizer_kind kind_of() {
    static_assert(
        requires(Optimizer& optimizer) { optimizer_traits<Optimizer>::members(optimizer); },
        "hookline: optimizer_traits needs `static optimizer_fields members(Optimizer&)`; return {} if the "
        "class holds nothing of its own");
    optimizer_kind kind;
    kind.name = c10::demangle(typeid(Optimizer).name());
    kind.members.describe<&optimizer_traits<Optimizer>::members, Optimizer>();
    (apply_traits<Optimizer, Optimizers>(kind), ..., apply_traits<Optimizer, Optimizer>(kind));
    return kind;
  }

  [[nodiscard]] static std::vector<optimizer_kind> kinds() { return {kind_of<Optimizers>()...}; }
};

using libtorch_optimizers = optimizer_list<torch::optim::SGD, torch::optim::Adam, torch::optim::AdamW,
                                           torch::optim::RMSprop, torch::optim::Adagrad>;

/// The kinds that can be told from a reference to their base class.
class optimizer_registry {
 public:
  [[nodiscard]] HOOKLINE_PROCESS_WIDE static optimizer_registry& instance() {
    static optimizer_registry registry;
    return registry;
  }

  void add(optimizer_kind kind) {
    const std::lock_guard lock{mutex_};
    kinds_.push_back(std::move(kind));
  }

  [[nodiscard]] optimizer_kind find(const torch::optim::Optimizer& optimizer) {
    const std::lock_guard lock{mutex_};
    for (const auto& kind : kinds_) {
      if (kind.members.describes(optimizer)) return kind;
    }
    fail(
        "cannot save an optimizer of type {0}; list what it holds in hookline::optimizer_traits<{0}>, and if the state "
        "knows it only by a base class, call hookline::register_optimizer<{0}>()",
        c10::demangle(typeid(optimizer).name()));
  }

 private:
  std::mutex mutex_;
  std::vector<optimizer_kind> kinds_ = libtorch_optimizers::kinds();
};

template <std::derived_from<torch::optim::Optimizer> T>
[[nodiscard]] optimizer_kind kind_of(const T& optimizer) {
  if constexpr (described_optimizer<T>) {
    if (typeid(optimizer) == typeid(T)) return libtorch_optimizers::kind_of<T>();
  }
  return optimizer_registry::instance().find(optimizer);
}

}  // namespace detail

/// Lets a state find this optimizer's traits though it knows the optimizer only by a base class.
template <described_optimizer Optimizer>
void register_optimizer() {
  detail::optimizer_registry::instance().add(detail::libtorch_optimizers::kind_of<Optimizer>());
}

}  // namespace hookline
