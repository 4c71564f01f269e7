#pragma once

#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/impl/windows/calls.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace hookline::detail {

/// A name that no other thread makes, now or later.
[[nodiscard]] inline std::filesystem::path new_name(std::string_view start) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  static std::atomic<unsigned> made = 0;
  return fmt::format("{}-{:x}-{:x}-{:x}", start, now, win32::GetCurrentThreadId(), made++);
}

/// Returns once the new name is on the disk.
[[nodiscard]] inline bool move_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  constexpr win32::dword replace_and_write_through = 0x1 | 0x8;
  return win32::MoveFileExW(win32::long_form(from).c_str(), win32::long_form(to).c_str(), replace_and_write_through) !=
         0;
}

/// Replaces a file that is open, in one step. Only NTFS can, and only since Windows 10.
[[nodiscard]] inline bool move_over_open_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  struct renaming {
    win32::dword replace_as_posix_does = 0x1 | 0x2;
    win32::handle root = nullptr;
    win32::dword name_bytes = 0;
    std::array<wchar_t, 32768> name{};
  };
  const auto rename = std::make_unique<renaming>();
  const auto length = win32::long_form(to).copy(rename->name.data(), rename->name.size() - 1);
  rename->name_bytes = static_cast<win32::dword>(length * sizeof(wchar_t));
  const auto size = static_cast<win32::dword>(sizeof(renaming) - sizeof rename->name + rename->name_bytes);
  const auto moved = win32::open_path(from, win32::delete_access);
  return moved && win32::SetFileInformationByHandle(moved.get(), win32::fact::rename, rename.get(), size) != 0;
}

/// Elsewhere the open file must first give up its name. A kill between the two steps leaves both files whole.
[[nodiscard]] inline bool move_in_two_steps(const std::filesystem::path& from, const std::filesystem::path& to) {
  const auto aside = directory_of(to) / new_name(".hookline-replaced");
  if (!move_file(to, aside)) return false;
  if (move_file(from, to)) {
    discard_file(aside);
    return true;
  }
  const auto cause = win32::GetLastError();
  static_cast<void>(move_file(aside, to));
  win32::SetLastError(cause);
  return false;
}

[[nodiscard]] inline bool replace_with(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (move_file(from, to)) return true;
  // An open target gives the same error as a protected one.
  if (win32::last_error() != win32::error::access_denied) return false;
  const auto target = win32::information_at(to);
  if (target && (target->attributes & (win32::attribute_directory | win32::attribute_read_only)) == 0) {
    return move_over_open_file(from, to) || move_in_two_steps(from, to);
  }
  win32::SetLastError(static_cast<win32::dword>(win32::error::access_denied));
  return false;
}

[[nodiscard]] inline std::error_code make_missing_directories(const std::filesystem::path& directory) {
  if (is_folder(directory)) return {};
  if (directory.has_relative_path() && directory.has_parent_path()) {
    if (const auto cause = make_missing_directories(directory.parent_path())) return cause;
  }
  const auto cause = make_directory(directory);
  if (cause != std::errc::file_exists) return cause;
  return is_folder(directory) ? std::error_code{} : std::make_error_code(std::errc::not_a_directory);
}

[[nodiscard]] inline bool may_sync(const std::filesystem::path& /*directory*/) noexcept { return true; }

HOOKLINE_INLINE std::error_code make_directory(const std::filesystem::path& directory) {
  const auto name = win32::long_form(directory);
  return win32::CreateDirectoryW(name.c_str(), nullptr) != 0 ? std::error_code{} : win32::last_code();
}

HOOKLINE_INLINE void sync_directory(const std::filesystem::path& directory) {
  const auto opened = win32::open_path(directory, win32::add_file_access);
  if (opened && win32::FlushFileBuffers(opened.get()) != 0) return;
  const auto cause = win32::last_code();
  for (const auto cannot : {std::errc::permission_denied, std::errc::not_supported, std::errc::invalid_argument}) {
    if (cause == cannot) return;
  }
  fail_io("sync", directory, cause);
}

HOOKLINE_INLINE void require_writable(const std::filesystem::path& directory) {
  if (win32::open_path(directory, win32::add_file_access)) return;
  const auto cause = win32::last_code();
  if (cause == std::errc::permission_denied || cause == std::errc::read_only_file_system)
    fail_io("write to", directory, cause);
}

HOOKLINE_INLINE std::filesystem::path make_temporary_directory() {
  auto path = std::filesystem::temp_directory_path() / new_name("hookline");
  if (const auto cause = make_directory(path)) fail_io("create the directory", path, cause);
  return path;
}

HOOKLINE_INLINE std::vector<std::string> names_in(const std::filesystem::path& directory) {
  require_usable(directory);
  std::vector<std::string> names;
  if (directory.empty()) return names;
  if (is_file(directory)) fail_io("list", directory, std::make_error_code(std::errc::not_a_directory));
  win32::found_file found{};
  const auto pattern = win32::long_form(directory / "*");
  if (const auto first = win32::FindFirstFileW(pattern.c_str(), found.address()); win32::is_valid(first)) {
    const std::unique_ptr<void, int (*)(void*)> listing{first, [](void* each) { return win32::FindClose(each); }};
    do {
      const std::wstring_view name{found.name.data()};
      if (name != L"." && name != L"..") names.push_back(win32::narrowed(name));
    } while (win32::FindNextFileW(first, found.address()) != 0);
    if (win32::last_error() != win32::error::no_more_files) fail_io("list", directory);
  } else if (!means_deleted(win32::last_code())) {
    fail_io("list", directory);
  }
  return names;
}

HOOKLINE_INLINE std::error_code rename_file(const std::filesystem::path& from,
                                            const std::filesystem::path& to) noexcept {
  return win32::outwait_other_programs([&] { return replace_with(from, to); }) ? std::error_code{} : win32::last_code();
}

/// A file keeps its name until the last reader closes it, and nobody can open it meanwhile. So it gets another name.
HOOKLINE_INLINE std::error_code remove_file(const std::filesystem::path& path) noexcept {
  const auto open_to_delete = [](const std::filesystem::path& name) {
    return win32::open_path(name, win32::delete_access, win32::open_existing,
                            win32::flag_delete_on_close | win32::flag_open_link);
  };
  const auto doomed = open_to_delete(path);
  if (!doomed) return means_deleted(win32::last_code()) ? std::error_code{} : win32::last_code();
  const auto aside = directory_of(path) / new_name(".hookline-deleted");
  if (move_file(path, aside)) open_to_delete(aside).reset();  // Wine deletes only the name that was opened.
  return {};
}

}  // namespace hookline::detail
