#pragma once

#include <hookline/debug/debug_tensor.hpp>
#include <hookline/session/session.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/state/state.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

struct tensor_outputs {
  using required = keys<>;

  template <key_name Name, class T>
  static constexpr bool wants = tensor<T>;
};

/// What the debuggers share: it gathers those of a step's tensors that `wants_tensor` picks, and puts them in order.
template <class IfUsed = void>
class tensor_observer : public watch_sink {
 public:
  using fetches = tensor_outputs;

  [[nodiscard]] bool fetches_now(std::string_view output) const {
    return wants_tensor(in_group(outputs_group, output));
  }

  /// A step may watch from several threads at once.
  void watch_tensor(std::string_view name, const tensor_view& value, const std::source_location& where) override {
    auto copy = host_tensor::copy_of(value);
    auto source = fmt::format("{}:{}", where.file_name(), where.line());
    const std::lock_guard lock{*mutex_};
    seen_.push_back({unique_name(name), std::move(copy), std::move(source)});
  }

 protected:
  [[nodiscard]] virtual bool wants_state(std::string_view name) const { return wants_tensor(name); }

  /// Call it in `after_run`.
  void gather_results(const auto& step, const auto& values) {
    std::size_t feeds = 0;
    step.feeds().for_each([&](auto key, const auto& value) { gather(feeds, feeds_group, key.name, value); });
    auto end = seen_.size();
    values.for_each([&](auto key, const auto& value) { gather(end, outputs_group, key.name, value); });
  }

  /// The step so far, with the state as it is now. The state is borrowed, so the result lasts only until that changes.
  [[nodiscard]] step_record record_with_state(const session_control& session, std::int64_t step) {
    const std::lock_guard lock{*mutex_};
    step_record record{step, seen_};
    const auto names_before = uses_;
    for (const auto& entry : entries_of(session.saved_state())) {
      const auto name = in_group(state_group, entry.name);
      if (entry.name.starts_with(reserved_prefix) || is_placeholder(entry.name, entry.view)) continue;
      if (!wants_state(name)) continue;
      auto value = entry.owner ? host_tensor::copy_of(entry) : host_tensor::dense(entry);
      record.tensors.push_back({unique_name(name), std::move(value), {}, entry.may_hold_nan});
    }
    uses_ = names_before;
    return record;
  }

  void forget_step() {
    const std::lock_guard lock{*mutex_};
    seen_.clear();
    uses_.clear();
  }

 private:
  /// Puts a feed or an output at this place in the order, and moves the place on.
  template <class T>
  void gather([[maybe_unused]] std::size_t& place, [[maybe_unused]] std::string_view group,
              [[maybe_unused]] std::string_view key, [[maybe_unused]] const T& value) {
    if constexpr (tensor<T>) {
      if (const auto name = in_group(group, key); wants_tensor(name))
        insert(place++, name, host_tensor::copy_of(value));
    }
  }

  void insert(std::size_t place, std::string_view name, host_tensor value) {
    const std::lock_guard lock{*mutex_};
    seen_.insert(seen_.begin() + static_cast<std::ptrdiff_t>(place), {unique_name(name), std::move(value)});
  }

  /// A name that safetensors accepts, and that no other tensor of this step has.
  [[nodiscard]] std::string unique_name(std::string_view given) {
    auto name = repaired_utf8(given);
    auto uses = ++uses_[name];
    if (name == "__metadata__") ++uses;
    return uses == 1 ? name : unique_name(fmt::format("{}#{}", name, uses));
  }

  std::vector<debug_tensor> seen_;
  std::map<std::string, std::size_t> uses_;
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();  // On the heap, so that a hook can be moved.
};

}  // namespace hookline::detail
