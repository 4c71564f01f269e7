#pragma once

#include <hookline/debug/detail/step_tensors.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/format.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Keeps the tensors of the step in progress, in order and under names of their own. Any thread may add to it.
class tensor_collector {
 public:
  /// Adds a tensor after all the others.
  void add(std::string_view name, host_tensor value, std::string source = {}) {
    const std::lock_guard lock{mutex_};
    tensors_.push_back({unique_name(name), std::move(value), std::move(source)});
  }

  /// Adds a tensor after the feeds, and before the rest.
  void add_feed(std::string_view name, host_tensor value) {
    const std::lock_guard lock{mutex_};
    tensors_.insert(tensors_.begin() + feeds_, {unique_name(name), std::move(value)});
    ++feeds_;
  }

  /// The step so far, with those of the state's entries that are wanted. They are borrowed, so the result lasts only
  /// until the state changes.
  [[nodiscard]] step_tensors with_state(const state_parts& saved, std::int64_t step,
                                        function_ref<bool(std::string_view)> is_wanted) {
    const std::lock_guard lock{mutex_};
    step_tensors seen{step, tensors_};
    const auto names_before = uses_;
    for (const auto& entry : entries_of(saved)) {
      const auto name = in_group(state_group, entry.name);
      if (entry.name.starts_with(reserved_prefix) || is_placeholder(entry.name, entry.view)) continue;
      if (!is_wanted(name)) continue;
      auto value = entry.owner ? host_tensor::copy_of(entry) : host_tensor::dense(entry);
      seen.tensors.push_back({unique_name(name), std::move(value), {}, entry.may_hold_nan});
    }
    uses_ = names_before;
    return seen;
  }

  void clear() {
    const std::lock_guard lock{mutex_};
    tensors_.clear();
    uses_.clear();
    feeds_ = 0;
  }

 private:
  /// A name that safetensors accepts, and that no other tensor of this step has.
  [[nodiscard]] std::string unique_name(std::string_view given) {
    auto name = repaired_utf8(given);
    auto uses = ++uses_[name];
    if (name == "__metadata__") ++uses;
    return uses == 1 ? name : unique_name(fmt::format("{}#{}", name, uses));
  }

  std::mutex mutex_;
  std::vector<debug_tensor> tensors_;
  std::ptrdiff_t feeds_ = 0;
  std::map<std::string, std::size_t> uses_;
};

}  // namespace hookline::detail
