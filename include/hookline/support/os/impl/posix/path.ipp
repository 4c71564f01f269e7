#pragma once

#include <hookline/support/os/path.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace hookline::detail {

[[nodiscard]] inline std::optional<char> forbidden_character_in(const std::filesystem::path& /*path*/) noexcept {
  return std::nullopt;
}

HOOKLINE_INLINE std::string path_text(const std::filesystem::path& path) { return path.native(); }

HOOKLINE_INLINE std::filesystem::path as_path(std::string_view text) { return text; }

HOOKLINE_INLINE std::filesystem::file_status status_at(const std::filesystem::path& path, std::error_code& cause) {
  return std::filesystem::status(path, cause);
}

HOOKLINE_INLINE std::uint64_t size_at(const std::filesystem::path& path, std::error_code& cause) {
  return std::filesystem::file_size(path, cause);
}

HOOKLINE_INLINE bool is_same_place(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

HOOKLINE_INLINE std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code cause;
  const auto found = std::filesystem::weakly_canonical(path, cause);
  return cause ? path : found;
}

}  // namespace hookline::detail
