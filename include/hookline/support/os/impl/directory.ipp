#pragma once

#include <hookline/support/os/directory.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/directory.ipp>
#else
#include <hookline/support/os/impl/posix/directory.ipp>
#endif

#include <filesystem>
#include <system_error>

namespace hookline::detail {

HOOKLINE_INLINE std::filesystem::path pinned(const std::filesystem::path& path) {
  require_usable(path);
  std::error_code cause;
  auto absolute = std::filesystem::absolute(path, cause);
  if (cause) fail_io("locate", path, cause);
  return absolute;
}

HOOKLINE_INLINE std::filesystem::path directory_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

HOOKLINE_INLINE void make_directories(const std::filesystem::path& directory) {
  require_usable(directory);
  if (const auto cause = make_missing_directories(directory)) fail_io("create the directory", directory, cause);
}

HOOKLINE_INLINE void make_durable_directories(const std::filesystem::path& directory) {
  require_usable(directory);
  if (is_folder(directory)) return;
  const auto parent = directory_of(directory);
  if (parent != directory && !is_present(parent)) make_durable_directories(parent);
  make_directories(directory);
  if (may_sync(parent)) sync_directory(parent);
}

}  // namespace hookline::detail
