#pragma once

#include <hookline/support/os/file.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/file.ipp>
#else
#include <hookline/support/os/impl/posix/file.ipp>
#endif

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE void fail_io(std::string_view action, const std::filesystem::path& path, std::error_code cause) {
  throw io_error{fmt::format("cannot {} '{}': {}", action, path_text(path), cause.message()), cause};
}

HOOKLINE_INLINE file::file(file&& other) noexcept
    : path_{std::move(other.path_)}, descriptor_{std::exchange(other.descriptor_, -1)} {}

HOOKLINE_INLINE file& file::operator=(file other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

HOOKLINE_INLINE file file::open_to_read(std::filesystem::path path) { return {std::move(path), open_mode::read}; }

HOOKLINE_INLINE file file::create_new(std::filesystem::path path) { return {std::move(path), open_mode::create_new}; }

HOOKLINE_INLINE void file::write(std::string_view text) { write(std::as_bytes(std::span{text})); }

HOOKLINE_INLINE std::string file::read_all() const {
  std::string text;
  for (std::size_t done = 0;;) {
    text.resize(done + 4096);
    done += read_at(done, std::as_writable_bytes(std::span{text}).subspan(done));
    if (done < text.size()) return text.substr(0, done);
  }
}

}  // namespace hookline::detail
