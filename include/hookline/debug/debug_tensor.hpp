#pragma once

#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// A tensor as the debuggers see it. It is a tensor itself.
struct debug_tensor {
  /// What the step gave `watch`, or a name under "feeds/", "outputs/" or "state/". A name that one step watches again
  /// gets "#2", "#3" and so on.
  std::string name;
  host_tensor value;
  std::string source{};       ///< The file and line that watched it, if it was watched.
  bool may_hold_nan = false;  ///< It is state that is marked so.
};

template <>
struct tensor_traits<debug_tensor> {
  static tensor_view view(const debug_tensor& tensor) { return tensor.value.view(); }
};

/// The built-in filter.
[[nodiscard]] inline bool has_inf_or_nan(const debug_tensor& tensor) {
  return !tensor.may_hold_nan && first_non_finite(tensor.value).has_value();
}

namespace detail {

inline constexpr std::string_view feeds_group = "feeds/";
inline constexpr std::string_view outputs_group = "outputs/";
inline constexpr std::string_view state_group = "state/";

[[nodiscard]] inline std::string in_group(std::string_view group, std::string_view name) {
  return std::string{group}.append(name);
}

template <class IfUsed = void>
[[nodiscard]] std::string_view without_group(std::string_view name) {
  for (const auto group : {feeds_group, outputs_group, state_group}) {
    if (name.starts_with(group)) return name.substr(group.size());
  }
  return name;
}

/// What a debugger has of one step.
struct step_record {
  std::int64_t step = 0;
  /// Dense, and in the order in which they came about: feeds, watched tensors, outputs, and the state after the step.
  std::vector<debug_tensor> tensors{};
  std::string error{};  ///< What was thrown, if anything was.
};

}  // namespace detail
}  // namespace hookline
