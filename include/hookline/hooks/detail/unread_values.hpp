#pragma once

#include <hookline/hooks/deferrable_tensor.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The values on a device that a guard has seen and has not yet read.
class unread_values {
 public:
  struct finding {
    std::string_view key;
    std::int64_t step;
  };

  /// Returns how many values of this key are now unread.
  template <deferrable_tensor T>
  std::size_t add(std::string_view key, std::int64_t step, const T& value) {
    using check = tensor_traits<T>::deferred_check;
    const auto read = +[](void* held) { return static_cast<check*>(held)->first_non_finite(); };
    auto found = std::find_if(backlogs_.begin(), backlogs_.end(),
                              [&](const backlog& one) { return one.key == key && one.read == read; });
    if (found == backlogs_.end()) found = backlogs_.insert(found, {key, std::make_shared<check>(), read, {}});
    static_cast<check*>(found->check.get())->add(value);
    found->steps.push_back(step);
    return found->steps.size();
  }

  /// Waits for the device, and returns the earliest value that is not finite.
  [[nodiscard]] std::optional<finding> read();

 private:
  struct backlog {
    std::string_view key;
    std::shared_ptr<void> check;
    std::optional<std::size_t> (*read)(void*);
    std::vector<std::int64_t> steps;
  };

  std::vector<backlog> backlogs_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/unread_values.ipp>
#endif
