#pragma once

// The directory is the only index: a checkpoint is a file named ckpt-<step>.safetensors.

#include <hookline/support/os/directory.hpp>
#include <fmt/format.h>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/sort.hpp>
#include <hookline/state/detail/path.hpp>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

struct checkpoint_info {
  std::filesystem::path path;
  std::int64_t step = 0;
};

namespace detail {

inline constexpr std::string_view checkpoint_start = "ckpt-";
inline constexpr std::string_view checkpoint_end = ".safetensors";
inline constexpr std::string_view damaged_suffix = ".damaged";

/// Only the spelling that we write counts: "ckpt-007.safetensors" is somebody else's file.
[[nodiscard]] inline std::optional<std::int64_t> step_in(std::string_view name) {
  if (!name.starts_with(checkpoint_start) || !name.ends_with(checkpoint_end)) return std::nullopt;
  name.remove_prefix(checkpoint_start.size());
  name.remove_suffix(checkpoint_end.size());
  const auto step = parse_number<std::int64_t>(name);
  return step && fmt::format_int{*step}.c_str() == name ? step : std::nullopt;
}

/// In rising order.
[[nodiscard]] inline std::vector<std::int64_t> list_steps(const std::filesystem::path& directory) {
  std::vector<std::int64_t> steps;
  for (const auto& name : names_in(directory)) {
    if (const auto step = step_in(name)) steps.push_back(*step);
  }
  sort_by(steps, [](std::int64_t step) { return step; });
  return steps;
}

[[nodiscard]] inline bool is_set_aside(std::string_view name) {
  const auto suffix = name.find(damaged_suffix);
  return suffix != std::string_view::npos && step_in(name.substr(0, suffix));
}

/// Renames a damaged checkpoint to a name that is not listed, not pruned and not yet in use.
inline void set_aside(const std::filesystem::path& path) {
  auto aside = fmt::format("{}{}", path.native(), damaged_suffix);
  for (int copy = 2; ::access(aside.c_str(), F_OK) == 0; ++copy) {
    aside = fmt::format("{}{}.{}", path.native(), damaged_suffix, copy);
  }
  if (std::rename(path.c_str(), aside.c_str()) != 0) fail_io("set aside", path);
  log_warning("the damaged checkpoint is kept as '{}'", aside);
}

}  // namespace detail

[[nodiscard]] inline std::filesystem::path checkpoint_path(const std::filesystem::path& directory,
                                                                          std::int64_t step) {
  return directory / fmt::format("{}{}{}", detail::checkpoint_start, step, detail::checkpoint_end);
}

/// Oldest first, judged by the names alone. A directory that does not exist has none.
[[nodiscard]] inline std::vector<checkpoint_info> list_checkpoints(const std::filesystem::path& directory) {
  std::vector<checkpoint_info> found;
  for (const auto step : detail::list_steps(directory)) found.push_back({checkpoint_path(directory, step), step});
  return found;
}

[[nodiscard]] inline std::optional<std::int64_t> latest_step(const std::filesystem::path& directory) {
  const auto steps = detail::list_steps(directory);
  return steps.empty() ? std::nullopt : std::optional{steps.back()};
}

}  // namespace hookline
