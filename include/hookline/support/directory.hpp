#pragma once

#include <hookline/support/file.hpp>
#include <hookline/support/function_ref.hpp>

#include <dirent.h>

#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>

namespace hookline::detail {

/// The path made absolute, so that a later change of the working directory does not move it.
[[nodiscard, gnu::noinline]] inline std::filesystem::path pinned(const std::filesystem::path& path) {
  std::error_code cause;
  auto absolute = std::filesystem::absolute(path, cause);
  if (cause) fail_io("locate", path, cause);
  return absolute;
}

[[gnu::noinline]] inline void make_directories(const std::filesystem::path& directory) {
  std::error_code cause;
  std::filesystem::create_directories(directory, cause);
  if (cause) fail_io("create the directory", directory, cause);
}

/// Makes a directory's list of names durable, where the file system knows how.
[[gnu::noinline]] inline void sync_directory(const std::filesystem::path& directory) {
  const file opened{directory, O_RDONLY | O_DIRECTORY};
  if (::fsync(opened.descriptor()) != 0 && errno != EINVAL && errno != ENOTSUP) fail_io("sync", directory);
}

/// Visits each name in the directory, if there is one, in no particular order.
[[gnu::noinline]] inline void for_each_name(const std::filesystem::path& directory,
                                            function_ref<void(std::string_view)> visit) {
  struct listing {
    DIR* stream;
    ~listing() {
      if (stream != nullptr) ::closedir(stream);
    }
  } const names{::opendir(directory.c_str())};
  if (names.stream == nullptr && errno == ENOENT) return;
  if (names.stream == nullptr) fail_io("list", directory);
  for (errno = 0; const auto* item = ::readdir(names.stream); errno = 0) visit(item->d_name);
  if (errno != 0) fail_io("list", directory);
}

}  // namespace hookline::detail
