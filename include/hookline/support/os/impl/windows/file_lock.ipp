#pragma once

#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/impl/windows/calls.hpp>

#include <cstdint>
#include <optional>
#include <system_error>

namespace hookline::detail {

/// Windows keeps others from reading what is locked, so the lock is on one byte that is far past the file's end.
inline constexpr std::uint64_t locked_byte = std::uint64_t{1} << 62U;

/// Closing would also do it, but Windows does not say how soon.
inline void unlock_file(const file& opened) noexcept {
  win32::file_position position{locked_byte};
  win32::UnlockFileEx(win32::handle_of(opened.descriptor()), 0, 1, 0, position.address());
}

HOOKLINE_INLINE std::error_code file_lock::try_lock() noexcept {
  constexpr win32::dword at_once_and_exclusive = 0x1 | 0x2;
  win32::file_position position{locked_byte};
  if (win32::LockFileEx(win32::handle_of(file_.descriptor()), at_once_and_exclusive, 0, 1, 0, position.address()) != 0)
    return {};
  if (win32::last_error() == win32::error::lock_violation)
    return std::make_error_code(std::errc::operation_would_block);
  return win32::last_code();
}

HOOKLINE_INLINE std::optional<std::int64_t> file_lock::local_holder() const { return std::nullopt; }

}  // namespace hookline::detail
