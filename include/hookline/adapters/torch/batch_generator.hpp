#pragma once

// While a thread loads a batch, each random operation that is given no generator gets one of that batch's own. So plain
// torch::rand in a prefetcher's `load` or in a data set neither races with training nor depends on the thread.

#include <hookline/input/batch_engine.hpp>

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <torch/library.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace hookline::detail {

/// While one lives, it sees each operation of its thread. Other threads pay nothing.
class batch_generators {
 public:
  explicit batch_generators(batch_engine engine) : engine_{engine}, outer_{std::exchange(current(), this)} {}
  batch_generators(const batch_generators&) = delete;
  ~batch_generators() { current() = outer_; }

 private:
  /// LibTorch has no dispatch key for general use. This one is left to other libraries, and has no kernels of its own.
  static constexpr auto key = c10::DispatchKey::DeferredInit;

  [[nodiscard]] HOOKLINE_PROCESS_WIDE static batch_generators*& current() noexcept {
    thread_local batch_generators* innermost = nullptr;
    return innermost;
  }

  [[nodiscard]] HOOKLINE_PROCESS_WIDE static c10::DispatchKey registered_key() {
    [[maybe_unused]] static const auto registration = [] {
      torch::Library all{torch::Library::IMPL, "_", key, __FILE__, __LINE__};
      all.fallback(torch::CppFunction::makeFromBoxedFunction<&intercept>());
      return all;
    }();
    return key;
  }

  static void intercept(const c10::OperatorHandle& operation, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
    if (auto* generators = current()) generators->supply(operation.schema().arguments(), *stack);
    operation.redispatchBoxed(keys & c10::DispatchKeySet{c10::DispatchKeySet::FULL_AFTER, key}, stack);
  }

  [[nodiscard]] static bool is_optional_generator(const c10::Argument& argument) {
    const auto* optional = argument.type()->castRaw<c10::OptionalType>();
    return optional != nullptr && optional->getElementType()->kind() == c10::TypeKind::GeneratorType;
  }

  /// An operation with no tensor among its arguments makes one, and comes here again to fill it.
  void supply(const std::vector<c10::Argument>& declared, torch::jit::Stack& stack) {
    const auto given = std::span{stack}.last(declared.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (!given[i].isNone() || !is_optional_generator(declared[i])) continue;
      const auto tensor =
          std::find_if(given.begin(), given.end(), [](const c10::IValue& one) { return one.isTensor(); });
      if (tensor != given.end() && !tensor->toTensor().is_meta()) given[i] = generator_on(tensor->toTensor().device());
    }
  }

  [[nodiscard]] at::Generator generator_on(at::Device device) {
    for (const auto& generator : generators_) {
      if (generator.device() == device) return generator;
    }
    auto shared = at::globalContext().defaultGenerator(device);
    const std::lock_guard lock{shared.mutex()};
    generators_.push_back(shared.clone());
    generators_.back().set_current_seed(engine_());
    return generators_.back();
  }

  c10::impl::IncludeDispatchKeyGuard intercepting_{registered_key()};
  batch_engine engine_;
  batch_generators* outer_;
  std::vector<at::Generator> generators_;
};

[[nodiscard]] inline std::uint64_t torch_seed() {
  auto generator = at::globalContext().defaultGenerator(at::kCPU);
  const std::lock_guard lock{generator.mutex()};
  return generator.current_seed();
}

inline void load_with_batch_generators(batch_engine engine, function_ref<void()> load) {
  const batch_generators own{engine};
  load();
}

inline const bool are_batch_generators_installed = [] {
  default_generator = {torch_seed, load_with_batch_generators};
  return true;
}();

}  // namespace hookline::detail
