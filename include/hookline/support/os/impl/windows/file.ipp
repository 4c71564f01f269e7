#pragma once

#include <hookline/support/os/file.hpp>
#include <hookline/support/os/impl/windows/calls.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

[[nodiscard]] inline win32::handle handle_of(const file& opened) noexcept {
  return win32::handle_of(opened.descriptor());
}

[[nodiscard]] inline win32::file_information information_of(const file& opened) {
  const auto found = win32::information_of(handle_of(opened));
  if (!found) fail_io("examine", opened.path());
  return *found;
}

/// A network drive may refuse a larger read or write.
[[nodiscard]] inline win32::dword one_call_of(std::size_t size) noexcept {
  return static_cast<win32::dword>(std::min<std::size_t>(size, 16 << 20));
}

/// Returns the number of bytes written.
inline std::size_t write_some(const file& opened, std::uint64_t offset, std::span<const std::byte> bytes) {
  win32::file_position position{offset};
  win32::dword put = 0;
  if (win32::WriteFile(handle_of(opened), bytes.data(), one_call_of(bytes.size()), &put, position.address()) == 0) {
    fail_io("write", opened.path());
  }
  return put;
}

HOOKLINE_INLINE void fail_io(std::string_view action, const std::filesystem::path& path) {
  fail_io(action, path, win32::last_code());
}

HOOKLINE_INLINE bool means_deleted(std::error_code cause) noexcept {
  return cause == std::errc::no_such_file_or_directory;
}

HOOKLINE_INLINE file::file(std::filesystem::path path, open_mode mode) : path_{std::move(path)} {
  require_usable(path_);
  constexpr std::array dispositions{win32::open_existing, win32::create_new, win32::create_always, win32::open_always};
  auto opened = mode == open_mode::read ? win32::open_path(path_, win32::generic_read)
                                        : win32::open_path(path_, win32::generic_read | win32::generic_write,
                                                           dispositions.at(static_cast<std::size_t>(mode)), 0);
  if (!opened) fail_io(mode == open_mode::read ? "open" : "create", path_);
  descriptor_ = win32::descriptor_of(opened.release());
}

HOOKLINE_INLINE file::~file() {
  if (is_open()) win32::CloseHandle(handle_of(*this));
}

HOOKLINE_INLINE std::uint64_t file::size() const { return information_of(*this).size(); }

HOOKLINE_INLINE bool file::is_regular() const {
  return win32::is_on_disk(handle_of(*this)) && (information_of(*this).attributes & win32::attribute_directory) == 0;
}

HOOKLINE_INLINE bool file::is_deleted() const {
  struct {
    std::int64_t allocated, size;
    win32::dword links;
    bool is_delete_pending, is_directory;
  } found{};
  if (win32::GetFileInformationByHandleEx(handle_of(*this), win32::fact::standard, &found, sizeof found) == 0) {
    fail_io("examine", path_);
  }
  return found.is_delete_pending || found.links == 0;
}

HOOKLINE_INLINE bool file::is_at(const std::filesystem::path& path) const {
  if (const auto named = win32::information_at(path)) return named->is_same_file(information_of(*this));
  const auto cause = win32::last_code();
  // A name that waits for its file to be closed refuses everyone.
  if (means_deleted(cause) || (cause == std::errc::permission_denied && is_deleted())) return false;
  fail_io("examine", path, cause);
}

HOOKLINE_INLINE std::filesystem::path file::present_path() const {
  const auto found = win32::final_path_of(handle_of(*this));
  return !found.empty() && is_at(found) ? found : std::filesystem::path{};
}

HOOKLINE_INLINE std::uint64_t file::inode() const { return information_of(*this).index(); }

HOOKLINE_INLINE double file::modified_time() const { return win32::unix_seconds(information_of(*this).written); }

HOOKLINE_INLINE void file::touch() noexcept {
  win32::file_time now;
  win32::GetSystemTimeAsFileTime(now.address());
  win32::SetFileTime(handle_of(*this), nullptr, nullptr, now.address());
}

HOOKLINE_INLINE void file::set_permissions(std::filesystem::perms /*permissions*/) noexcept {}

HOOKLINE_INLINE void file::truncate(std::uint64_t size) {
  if (win32::SetFileInformationByHandle(handle_of(*this), win32::fact::end_of_file, &size, sizeof size) == 0) {
    fail_io("shorten", path_);
  }
}

HOOKLINE_INLINE void file::write(std::span<const std::byte> bytes) {
  constexpr auto at_the_end = ~std::uint64_t{0};
  while (!bytes.empty()) bytes = bytes.subspan(write_some(*this, at_the_end, bytes));
}

HOOKLINE_INLINE void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) done += write_some(*this, offset + done, bytes.subspan(done));
}

HOOKLINE_INLINE bool file::write_uncached_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  const auto uncached = win32::open_path(path_, win32::generic_write, win32::open_existing, win32::flag_no_buffering);
  win32::file_position position{offset};
  win32::dword put = 0;
  return uncached &&
         win32::WriteFile(uncached.get(), bytes.data(), one_call_of(bytes.size()), &put, position.address()) != 0 &&
         put == bytes.size();
}

HOOKLINE_INLINE std::size_t file::read_at(std::uint64_t offset, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    win32::file_position position{offset + done};
    win32::dword got = 0;
    const auto size = one_call_of(into.size() - done);
    if (win32::ReadFile(handle_of(*this), into.data() + done, size, &got, position.address()) == 0 &&
        win32::last_error() != win32::error::end_of_file) {
      fail_io("read", path_);
    }
    if (got == 0) break;
    done += got;
  }
  return done;
}

/// A server calls in what Windows has kept back as soon as another machine opens the file.
HOOKLINE_INLINE void file::flush() {}

HOOKLINE_INLINE void file::start_writeback(std::uint64_t /*offset*/, std::uint64_t /*size*/) noexcept {}

HOOKLINE_INLINE void file::sync() {
  if (win32::FlushFileBuffers(handle_of(*this)) == 0) fail_io("sync", path_);
}

HOOKLINE_INLINE void file::drop_from_cache() noexcept {}

HOOKLINE_INLINE void file::close() {
  if (is_open() && win32::CloseHandle(win32::handle_of(std::exchange(descriptor_, -1))) == 0) fail_io("close", path_);
}

}  // namespace hookline::detail
