#pragma once

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

inline constexpr std::string_view checkpoint_start = "ckpt-";
inline constexpr std::string_view checkpoint_end = ".safetensors";
inline constexpr std::string_view damaged_suffix = ".damaged";

/// The step that a checkpoint's name gives. Only the spelling that we write counts: "ckpt-007.safetensors" is somebody
/// else's file.
[[nodiscard]] inline std::optional<std::int64_t> step_in(std::string_view name) {
  if (!name.starts_with(checkpoint_start) || !name.ends_with(checkpoint_end)) return std::nullopt;
  name.remove_prefix(checkpoint_start.size());
  name.remove_suffix(checkpoint_end.size());
  const auto step = parse_number<std::int64_t>(name);
  return step && fmt::format_int{*step}.c_str() == name ? step : std::nullopt;
}

inline constexpr std::string_view frozen_start = "frozen-";

/// The name of the file that holds frozen entries, from a hash of them.
[[nodiscard]] inline std::string frozen_name(std::uint64_t hash) {
  return fmt::format("{}{:016x}{}", frozen_start, hash, checkpoint_end);
}

[[nodiscard]] inline bool is_frozen_name(std::string_view name) {
  constexpr std::size_t digits = 16;
  return name.starts_with(frozen_start) &&
         name.find_first_not_of("0123456789abcdef", frozen_start.size()) == frozen_start.size() + digits &&
         name.substr(frozen_start.size() + digits) == checkpoint_end;
}

/// The steps of a directory's checkpoints, in rising order.
[[nodiscard]] inline std::vector<std::int64_t> list_steps(const std::filesystem::path& directory) {
  std::vector<std::int64_t> steps;
  for (const auto& name : names_in(directory)) {
    if (const auto step = step_in(name)) steps.push_back(*step);
  }
  std::sort(steps.begin(), steps.end());
  return steps;
}

[[nodiscard]] inline bool is_set_aside(std::string_view name) {
  const auto suffix = name.find(damaged_suffix);
  return suffix != std::string_view::npos && step_in(name.substr(0, suffix));
}

/// Renames a checkpoint to a name with this suffix that is not listed, not pruned and not yet in use, and returns it.
inline std::string set_aside_as(const std::filesystem::path& path, std::string_view suffix) {
  auto aside = fmt::format("{}{}", path_text(path), suffix);
  for (int copy = 2; is_present(as_path(aside)); ++copy) {
    aside = fmt::format("{}{}.{}", path_text(path), suffix, copy);
  }
  if (const auto cause = rename_file(path, as_path(aside))) fail_io("set aside", path, cause);
  return aside;
}

/// Sets aside a damaged checkpoint.
inline void set_aside(const std::filesystem::path& path) {
  log_warning("the damaged checkpoint is kept as '{}'", set_aside_as(path, damaged_suffix));
}

}  // namespace hookline::detail
