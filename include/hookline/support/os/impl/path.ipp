#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/os/path.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/path.ipp>
#else
#include <hookline/support/os/impl/posix/path.ipp>
#endif

#include <filesystem>
#include <system_error>

namespace hookline::detail {

[[nodiscard]] inline std::filesystem::file_status status_at(const std::filesystem::path& path) {
  std::error_code ignored;
  return status_at(path, ignored);
}

HOOKLINE_INLINE void require_usable(const std::filesystem::path& path) {
  if (!path.empty() && *path.begin() == "~") {
    fail(
        "'{0}' starts with '~', which only a shell expands; give the home directory in full, or './{0}' for a folder "
        "that is named '~'",
        path_text(path));
  }
  if (const auto letter = forbidden_character_in(path)) {
    fail("'{}' cannot be a path on this system, where a name may not contain '{}'", path_text(path), *letter);
  }
}

HOOKLINE_INLINE bool is_present(const std::filesystem::path& path) { return exists(status_at(path)); }

HOOKLINE_INLINE bool is_missing(const std::filesystem::path& path) {
  return status_at(path).type() == std::filesystem::file_type::not_found;
}

HOOKLINE_INLINE bool is_file(const std::filesystem::path& path) { return is_regular_file(status_at(path)); }

HOOKLINE_INLINE bool is_folder(const std::filesystem::path& path) { return is_directory(status_at(path)); }

}  // namespace hookline::detail
