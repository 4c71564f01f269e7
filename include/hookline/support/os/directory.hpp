#pragma once

#include <hookline/support/os/file.hpp>

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace hookline::detail {

/// The path made absolute, so that a later change of the working directory does not move it.
[[nodiscard]] std::filesystem::path pinned(const std::filesystem::path& path);

/// Returns why it could not, which is `file_exists` if anything has that name.
[[nodiscard]] std::error_code make_directory(const std::filesystem::path& directory);

/// Creates the directory and those above it, where they are missing.
void make_directories(const std::filesystem::path& directory);

/// The directory that holds a path, which is "." for a bare name.
[[nodiscard]] std::filesystem::path directory_of(const std::filesystem::path& path);

/// Makes a directory's list of names durable, where the file system knows how.
void sync_directory(const std::filesystem::path& directory);

/// Creates the directory and those above it, so that they outlast a power cut as the files in them do.
void make_durable_directories(const std::filesystem::path& directory);

/// Throws an io_error if this process is not allowed to create files in the directory.
void require_writable(const std::filesystem::path& directory);

/// Makes an empty directory with a new name, in the system's place for temporary files.
[[nodiscard]] std::filesystem::path make_temporary_directory();

/// The names in a directory, as `path_text` gives them, in no particular order. One that does not exist has none.
[[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& directory);

/// Replaces any file at the target, in one step. Returns why it could not. On Windows, a target that is open takes two
/// steps unless the file system is NTFS.
[[nodiscard]] std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to) noexcept;

/// Returns why it could not. A file that is gone already is no failure.
[[nodiscard]] std::error_code remove_file(const std::filesystem::path& path) noexcept;

/// Removes a file that does no harm if it stays.
inline void discard_file(const std::filesystem::path& path) noexcept {
  [[maybe_unused]] const auto cause = remove_file(path);
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/directory.ipp>
#endif
