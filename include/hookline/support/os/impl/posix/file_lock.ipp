#pragma once

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/detail/words.hpp>
#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/impl/posix/process.ipp>

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>

namespace hookline::detail {

/// Sets or clears an fcntl lock that belongs to the descriptor, not to the process. False means that another has it.
inline bool set_range_lock([[maybe_unused]] const file& opened, [[maybe_unused]] short type) noexcept {
#ifdef __linux__
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  return ::fcntl(opened.descriptor(), F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
#else
  return true;  // On macOS the two kinds are one.
#endif
}

/// Closing is not enough: a child may be between its fork and its exec.
inline void unlock_file(const file& opened) noexcept {
  set_range_lock(opened, F_UNLCK);
  ::flock(opened.descriptor(), LOCK_UN);
}

HOOKLINE_INLINE std::error_code file_lock::try_lock() noexcept {
  const auto take_flock = [this] {
    if (::flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0) return std::error_code{};
    return std::error_code{errno == EINTR ? EWOULDBLOCK : errno, std::generic_category()};
  };
  if (!set_range_lock(file_, F_WRLCK)) return std::make_error_code(std::errc::operation_would_block);
  if (const auto cause = take_flock(); cause != std::errc::operation_would_block) return cause;
  // Where one kind is built on the other, our own first lock may be what is in the way. One is then enough.
  set_range_lock(file_, F_UNLCK);
  const auto cause = take_flock();
  if (!cause) set_range_lock(file_, F_WRLCK);
  return cause;
}

HOOKLINE_INLINE std::optional<std::int64_t> file_lock::local_holder() const {
  const auto table = kernel_text("/proc/locks");
  const auto ending = fmt::format(":{}", file_.inode());
  for (const auto line : words_of(table, '\n')) {
    const auto fields = words_of(line);  // Such as "1: FLOCK ADVISORY WRITE 4242 08:01:1234 0 EOF".
    if (fields.size() > 5 && fields[1] == "FLOCK" && fields[5].ends_with(ending)) {
      return parse_number<std::int64_t>(fields[4]);
    }
  }
  return std::nullopt;
}

}  // namespace hookline::detail
