#pragma once

// The directory is the only index: a checkpoint is a file named ckpt-<step>.safetensors.

#include <hookline/support/config.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace hookline {

/// A checkpoint's file, and the step that its name gives.
struct checkpoint_info {
  std::filesystem::path path;
  std::int64_t step = 0;
};

/// Returns the path that the checkpoint of a step has, whether or not it exists.
[[nodiscard]] std::filesystem::path checkpoint_path(const std::filesystem::path& directory, std::int64_t step);

/// Lists a directory's checkpoints, oldest first. It goes by their names alone. A directory that does not exist has
/// none.
[[nodiscard]] std::vector<checkpoint_info> list_checkpoints(const std::filesystem::path& directory);

/// Returns the step of the last checkpoint that `list_checkpoints` would list, or nothing if there is none.
[[nodiscard]] std::optional<std::int64_t> latest_step(const std::filesystem::path& directory);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/directory.ipp>
#endif
