#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <memory>
#include <source_location>
#include <string_view>

namespace hookline::detail {

class tensor_collector;

/// Fetches every output that is a tensor.
struct tensor_outputs {
  using required = keys<>;

  template <key_name Name, class T>
  static constexpr bool wants = tensor<T>;
};

/// The base of the debuggers. It collects copies of those of a step's tensors that `wants_tensor` picks.
class tensor_observer : public watch_sink {
 public:
  using fetches = tensor_outputs;

  /// Returns whether `wants_tensor` picks this output.
  [[nodiscard]] bool fetches_now(std::string_view output) const;

  /// Copies the tensor. A step may watch from several threads at once.
  void watch_tensor(std::string_view name, const tensor_view& value, const std::source_location& where) override;

 protected:
  tensor_observer();
  tensor_observer(tensor_observer&& other) noexcept;
  tensor_observer& operator=(tensor_observer&& other) noexcept;
  ~tensor_observer() override;

  /// It keeps its address when the observer is moved.
  [[nodiscard]] tensor_collector& collector() const noexcept;

  /// Collects the step's feeds and outputs. Call it in `after_run`.
  void collect_results(const auto& step, const auto& values) {
    step.feeds().for_each([&]<class T>(auto key, const T& value) {
      if constexpr (tensor<T>) {
        if (wants_feed(key.name)) add_feed(key.name, host_tensor::copy_of(value));
      }
    });
    values.for_each([&]<class T>(auto key, const T& value) {
      if constexpr (tensor<T>) {
        if (fetches_now(key.name)) add_output(key.name, host_tensor::copy_of(value));
      }
    });
  }

 private:
  [[nodiscard]] bool wants_feed(std::string_view key) const;
  void add_feed(std::string_view key, host_tensor&& value);
  void add_output(std::string_view key, host_tensor&& value);

  std::unique_ptr<tensor_collector> collector_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/detail/impl/tensor_observer.ipp>
#endif
