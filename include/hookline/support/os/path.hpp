#pragma once

// Paths as text, and what is at a path. The rest of hookline uses these in place of std::filesystem's own. On Windows
// those may read text in the local code page, stop at 260 characters, and give an open file's old size.

#include <hookline/support/config.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace hookline::detail {

/// A path in a message or in a file is UTF-8. On POSIX it is the path's own bytes, whatever they are.
[[nodiscard]] std::string path_text(const std::filesystem::path& path);

/// The reverse of `path_text`.
[[nodiscard]] std::filesystem::path as_path(std::string_view text);

/// Refuses a path whose first part is `~`, which only a shell expands, and one with a character that the system does
/// not allow. Whatever opens, lists, creates or pins a path calls this.
void require_usable(const std::filesystem::path& path);

/// As `std::filesystem::status`.
[[nodiscard]] std::filesystem::file_status status_at(const std::filesystem::path& path, std::error_code& cause);

/// As `std::filesystem::file_size`.
[[nodiscard]] std::uint64_t size_at(const std::filesystem::path& path, std::error_code& cause);

// Each of these is false if the system cannot tell.
[[nodiscard]] bool is_present(const std::filesystem::path& path);
[[nodiscard]] bool is_missing(const std::filesystem::path& path);
[[nodiscard]] bool is_file(const std::filesystem::path& path);
[[nodiscard]] bool is_folder(const std::filesystem::path& path);
[[nodiscard]] bool is_same_place(const std::filesystem::path& a, const std::filesystem::path& b);

/// The one spelling of a path, with no link in the part that exists. If that cannot be found, it is the path as given.
[[nodiscard]] std::filesystem::path real_path(const std::filesystem::path& path);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/path.ipp>
#endif
