#pragma once

#include <hookline/debug/debug_tensor.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

// The names of the tensors that a step does not watch itself start with one of these groups.
inline constexpr std::string_view feeds_group = "feeds/";
inline constexpr std::string_view outputs_group = "outputs/";
inline constexpr std::string_view state_group = "state/";

[[nodiscard]] inline std::string in_group(std::string_view group, std::string_view name) {
  return std::string{group}.append(name);
}

[[nodiscard]] inline std::string_view without_group(std::string_view name) {
  for (const auto group : {feeds_group, outputs_group, state_group}) {
    if (name.starts_with(group)) return name.substr(group.size());
  }
  return name;
}

/// What a debugger has of one step.
struct step_tensors {
  std::int64_t step = 0;
  /// Dense, and in the order in which they came about: feeds, watched tensors, outputs, and the state after the step.
  std::vector<debug_tensor> tensors{};
  std::string error{};  ///< What was thrown, if anything was.
};

}  // namespace hookline::detail
