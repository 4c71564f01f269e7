#pragma once

// What Windows' side shares: text, errors, the spelling of paths, and opening files.

#include <hookline/support/os/impl/windows/api.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace hookline::detail::win32 {

inline constexpr unsigned utf8_code_page = 65001;

// Both put U+FFFD in place of what is ill-formed.

[[nodiscard]] inline std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(utf8_code_page, 0, text.data(), size, wide.data(), size)));
  return wide;
}

[[nodiscard]] inline std::string narrowed(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  const auto size = static_cast<int>(wide.size());
  text.resize(static_cast<std::size_t>(
      WideCharToMultiByte(utf8_code_page, 0, wide.data(), size, text.data(), 3 * size, nullptr, nullptr)));
  return text;
}

[[nodiscard]] inline error last_error() noexcept { return error{GetLastError()}; }

/// The system's errors, equal to no `std::errc`. `std::system_category` calls a file that another program has open
/// "permission denied", and hookline would then not try again.
class other_errors final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "windows"; }
  [[nodiscard]] std::string message(int code) const override { return std::system_category().message(code); }
};

/// The errors that hookline tells apart become their POSIX counterparts.
[[nodiscard]] inline std::error_code code_of(error cause) noexcept {
  using std::errc;
  switch (cause) {
    case error::file_not_found:
    case error::path_not_found:
    case error::delete_pending: return make_error_code(errc::no_such_file_or_directory);
    case error::file_exists:
    case error::already_exists: return make_error_code(errc::file_exists);
    case error::disk_full:
    case error::handle_disk_full: return make_error_code(errc::no_space_on_device);
    case error::invalid_function:
    case error::not_supported: return make_error_code(errc::not_supported);
    case error::invalid_parameter:
    case error::invalid_name:
    case error::bad_path: return make_error_code(errc::invalid_argument);
    case error::access_denied: return make_error_code(errc::permission_denied);
    case error::write_protect: return make_error_code(errc::read_only_file_system);
    case error::name_too_long: return make_error_code(errc::filename_too_long);
    case error::not_a_directory: return make_error_code(errc::not_a_directory);
    case error::not_same_device: return make_error_code(errc::cross_device_link);
    default: break;
  }
  static const auto& others = *new other_errors;  // Never destroyed: a static session may fail in its destructor.
  return {static_cast<int>(cause), others};
}

[[nodiscard]] inline std::error_code last_code() noexcept { return code_of(last_error()); }

/// The text that `get(buffer, size)` gives, for a function that returns the size it needs. It is empty on a failure.
[[nodiscard]] std::wstring text_from(auto get) {
  std::wstring text;
  for (dword size = 260; size > text.size();) {
    text.resize(size);
    size = get(text.data(), size);
    if (size < text.size()) return text.substr(0, size);
  }
  return {};
}

inline constexpr std::wstring_view long_prefix = LR"(\\?\)";
inline constexpr std::wstring_view long_network_prefix = LR"(\\?\UNC\)";

/// The spelling of a path that has no limit of 260 characters.
[[nodiscard]] inline std::wstring long_form(const std::filesystem::path& path) {
  if (path.native().starts_with(long_prefix)) return path.native();
  const auto full =
      text_from([&](wchar_t* to, dword size) { return GetFullPathNameW(path.c_str(), size, to, nullptr); });
  if (full.empty() || full.starts_with(LR"(\\.\)")) return path.native();
  return full.starts_with(LR"(\\)") ? std::wstring{long_network_prefix} + full.substr(2)
                                    : std::wstring{long_prefix} + full;
}

/// The reverse of `long_form`.
[[nodiscard]] inline std::wstring short_form(const std::wstring& path) {
  if (path.starts_with(long_network_prefix)) return LR"(\\)" + path.substr(long_network_prefix.size());
  return path.starts_with(long_prefix) ? path.substr(long_prefix.size()) : path;
}

/// Virus scanners and indexers open each new file, and for a moment let nobody else have it. So this calls `attempt`
/// until it returns true, for up to two seconds, as long as it fails for that reason. It leaves the last error.
bool outwait_other_programs(auto attempt) {
  for (dword pause = 1; !attempt(); pause *= 2) {
    if (last_error() != error::sharing_violation || pause > 1024) return false;
    Sleep(pause);
  }
  return true;
}

/// Closes a handle, and leaves the last error as it was.
struct closer {
  void operator()(handle opened) const noexcept {
    const auto cause = GetLastError();
    CloseHandle(opened);
    SetLastError(cause);
  }
};

using unique_handle = std::unique_ptr<void, closer>;

[[nodiscard]] inline bool is_valid(handle given) noexcept { return reinterpret_cast<std::intptr_t>(given) != -1; }

/// Null on a failure. As on POSIX, others may read, write, rename and delete the file. No child process inherits it.
[[nodiscard]] inline unique_handle open_path(const std::filesystem::path& path, dword access,
                                             dword disposition = open_existing, dword flags = flag_allow_directory) {
  const auto name = long_form(path);
  handle opened = nullptr;
  const bool is_open = outwait_other_programs([&] {
    return is_valid(opened = CreateFileW(name.c_str(), access, share_all, nullptr, disposition, flags, nullptr));
  });
  return unique_handle{is_open ? opened : nullptr};
}

[[nodiscard]] inline std::optional<file_information> information_of(handle opened) noexcept {
  file_information found{};
  if (opened == nullptr || GetFileInformationByHandle(opened, found.address()) == 0) return std::nullopt;
  return found;
}

[[nodiscard]] inline std::optional<file_information> information_at(const std::filesystem::path& path) {
  return information_of(open_path(path, 0).get());
}

/// Whether it is a file or a directory, and not a device or a pipe.
[[nodiscard]] inline bool is_on_disk(handle opened) noexcept { return GetFileType(opened) == 1; }

/// Empty on a failure.
[[nodiscard]] inline std::filesystem::path final_path_of(handle opened) {
  return short_form(text_from([=](wchar_t* to, dword size) { return GetFinalPathNameByHandleW(opened, to, size, 0); }));
}

/// Windows counts in ticks of 100 ns from 1601.
[[nodiscard]] inline double unix_seconds(halves ticks) noexcept {
  return static_cast<double>(static_cast<std::int64_t>(ticks.whole()) - 116'444'736'000'000'000) * 1e-7;
}

// Windows promises that a handle fits in 32 bits, so `file` keeps it where POSIX has a descriptor.
[[nodiscard]] inline int descriptor_of(handle opened) noexcept {
  return static_cast<int>(reinterpret_cast<std::intptr_t>(opened));
}
[[nodiscard]] inline handle handle_of(int descriptor) noexcept {
  return reinterpret_cast<handle>(std::intptr_t{descriptor});
}

}  // namespace hookline::detail::win32
