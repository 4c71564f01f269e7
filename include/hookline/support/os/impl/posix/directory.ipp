#pragma once

#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/impl/posix/file.ipp>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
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

[[nodiscard]] inline std::error_code make_missing_directories(const std::filesystem::path& directory) {
  std::error_code cause;
  std::filesystem::create_directories(directory, cause);
  return cause;
}

[[nodiscard]] inline bool may_sync(const std::filesystem::path& directory) {
  return ::access(directory.c_str(), R_OK) == 0;
}

HOOKLINE_INLINE std::error_code make_directory(const std::filesystem::path& directory) {
  return {::mkdir(directory.c_str(), 0777) == 0 ? 0 : errno, std::generic_category()};
}

HOOKLINE_INLINE void sync_directory(const std::filesystem::path& directory) {
  const file opened{directory, open_mode::directory};
  if (!sync_to_disk(opened) && errno != EINVAL && errno != ENOTSUP) fail_io("sync", directory);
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
  require_usable(directory);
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
