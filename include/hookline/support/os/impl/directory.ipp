#pragma once

#include <hookline/support/os/directory.hpp>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE std::filesystem::path pinned(const std::filesystem::path& path) {
  require_expanded(path);
  std::error_code cause;
  auto absolute = std::filesystem::absolute(path, cause);
  if (cause) fail_io("locate", path, cause);
  return absolute;
}

HOOKLINE_INLINE void make_directories(const std::filesystem::path& directory) {
  require_expanded(directory);
  std::error_code cause;
  std::filesystem::create_directories(directory, cause);
  if (cause) fail_io("create the directory", directory, cause);
}

HOOKLINE_INLINE std::filesystem::path directory_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

HOOKLINE_INLINE void sync_directory(const std::filesystem::path& directory) {
  const file opened{directory, open_mode::directory};
  if (::fsync(opened.descriptor()) != 0 && errno != EINVAL && errno != ENOTSUP) fail_io("sync", directory);
}

HOOKLINE_INLINE void make_durable_directories(const std::filesystem::path& directory) {
  require_expanded(directory);
  std::error_code ignored;
  if (std::filesystem::is_directory(directory, ignored)) return;
  const auto parent = directory_of(directory);
  if (parent != directory && !std::filesystem::exists(parent, ignored)) make_durable_directories(parent);
  make_directories(directory);
  if (::access(parent.c_str(), R_OK) == 0) sync_directory(parent);
}

HOOKLINE_INLINE void require_writable(const std::filesystem::path& directory) {
  if (::faccessat(AT_FDCWD, directory.c_str(), W_OK | X_OK, AT_EACCESS) == 0) return;
  if (errno == EACCES || errno == EROFS) fail_io("write to", directory);
}

HOOKLINE_INLINE std::filesystem::path make_temporary_directory() {
  auto name = (std::filesystem::temp_directory_path() / "hookline-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail_io("create the directory", name);
  return name;
}

HOOKLINE_INLINE std::vector<std::string> names_in(const std::filesystem::path& directory) {
  require_expanded(directory);
  reserve_standard_descriptors();
  std::vector<std::string> names;
  // A directory_iterator makes a path of each entry, which takes three times as long.
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{::opendir(directory.c_str()), ::closedir};
  if (!listing && errno == ENOENT) return names;
  if (!listing) fail_io("list", directory);
  while (true) {
    errno = 0;
    const auto* item = ::readdir(listing.get());
    if (item == nullptr) break;
    if (const std::string_view name{item->d_name}; name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0 && errno != ENOENT) fail_io("list", directory);
  return names;
}

HOOKLINE_INLINE std::error_code rename_file(const std::filesystem::path& from,
                                            const std::filesystem::path& to) noexcept {
  return {std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno, std::generic_category()};
}

HOOKLINE_INLINE std::error_code remove_file(const std::filesystem::path& path) noexcept {
  return {::unlink(path.c_str()) == 0 || errno == ENOENT ? 0 : errno, std::generic_category()};
}

}  // namespace hookline::detail
