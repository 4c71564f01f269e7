#pragma once

#include <hookline/support/os/directory.hpp>

#include <filesystem>
#include <string_view>

namespace hookline::detail {

/// Creates the directory, so that a wrong path fails before the first step. The result is pinned.
[[nodiscard]] inline std::filesystem::path output_directory(const std::filesystem::path& path, std::string_view owner) {
  if (path.empty()) fail("{} needs a directory, and its name is empty", owner);
  make_directories(path);
  return pinned(path);
}

}  // namespace hookline::detail
