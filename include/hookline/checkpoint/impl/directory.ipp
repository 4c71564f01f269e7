#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/directory.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace hookline {

HOOKLINE_INLINE std::filesystem::path checkpoint_path(const std::filesystem::path& directory, std::int64_t step) {
  return directory / fmt::format("{}{}{}", detail::checkpoint_start, step, detail::checkpoint_end);
}

HOOKLINE_INLINE std::vector<checkpoint_info> list_checkpoints(const std::filesystem::path& directory) {
  std::vector<checkpoint_info> found;
  for (const auto step : detail::list_steps(directory)) found.push_back({checkpoint_path(directory, step), step});
  return found;
}

HOOKLINE_INLINE std::optional<std::int64_t> latest_step(const std::filesystem::path& directory) {
  const auto steps = detail::list_steps(directory);
  return steps.empty() ? std::nullopt : std::optional{steps.back()};
}

}  // namespace hookline
