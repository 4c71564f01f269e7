#pragma once

#include <hookline/support/os/impl/windows/calls.hpp>
#include <hookline/support/os/path.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace hookline::detail {

/// A colon is the worst: Windows would take "12:30" for a hidden stream of the file "12", and report nothing.
[[nodiscard]] inline std::optional<char> forbidden_character_in(const std::filesystem::path& path) {
  const auto names = std::filesystem::path{win32::short_form(path.native())}.relative_path();
  const auto place = names.native().find_first_of(LR"(<>:"|?*)");
  return place == std::wstring::npos ? std::nullopt : std::optional{static_cast<char>(names.native()[place])};
}

HOOKLINE_INLINE std::string path_text(const std::filesystem::path& path) { return win32::narrowed(path.native()); }

HOOKLINE_INLINE std::filesystem::path as_path(std::string_view text) { return win32::widened(text); }

HOOKLINE_INLINE std::filesystem::file_status status_at(const std::filesystem::path& path, std::error_code& cause) {
  using std::filesystem::file_status;
  using std::filesystem::file_type;
  cause.clear();
  const auto opened = win32::open_path(path, 0);
  if (opened && !win32::is_on_disk(opened.get())) return file_status{file_type::character};
  if (const auto found = win32::information_of(opened.get())) {
    return file_status{(found->attributes & win32::attribute_directory) != 0 ? file_type::directory
                                                                             : file_type::regular};
  }
  cause = win32::last_code();
  const bool is_absent = cause == std::errc::no_such_file_or_directory || cause == std::errc::invalid_argument;
  return file_status{is_absent ? file_type::not_found : file_type::none};
}

HOOKLINE_INLINE std::uint64_t size_at(const std::filesystem::path& path, std::error_code& cause) {
  const auto found = win32::information_at(path);
  cause = found ? std::error_code{} : win32::last_code();
  return found ? found->size() : ~std::uint64_t{0};
}

HOOKLINE_INLINE bool is_same_place(const std::filesystem::path& a, const std::filesystem::path& b) {
  const auto first = win32::information_at(a);
  const auto second = win32::information_at(b);
  return first && second && first->is_same_file(*second);
}

HOOKLINE_INLINE std::filesystem::path real_path(const std::filesystem::path& path) {
  if (const auto opened = win32::open_path(path, 0)) {
    const auto found = win32::final_path_of(opened.get());
    return found.empty() ? path : found;
  }
  const std::filesystem::path full = win32::short_form(win32::long_form(path));
  return full.has_relative_path() ? real_path(full.parent_path()) / full.filename() : path;
}

}  // namespace hookline::detail
