#pragma once

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/detail/words.hpp>
#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/process.hpp>

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <system_error>
#include <vector>

namespace hookline::detail {

/// The open lock files of this process. A forked child closes its copies at once, or it would keep the locks alive.
struct open_locks {
  std::mutex mutex;
  std::vector<file*> files;
};

HOOKLINE_PROCESS_WIDE inline open_locks& the_open_locks() {
  static auto& locks = *[] {
    const auto close_in_child = [] {
      for (auto* lock_file : the_open_locks().files) *lock_file = {};
      the_open_locks().mutex.unlock();
    };
    on_fork([] { the_open_locks().mutex.lock(); }, [] { the_open_locks().mutex.unlock(); }, close_in_child);
    return new open_locks;  // Never destroyed: a static session releases its lock from its destructor.
  }();
  return locks;
}

/// Sets or clears an fcntl lock that belongs to the descriptor, not to the process. False means that another has it.
inline bool set_range_lock(const file& opened, short type) noexcept {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  return ::fcntl(opened.descriptor(), F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

HOOKLINE_INLINE file_lock::file_lock(const std::filesystem::path& path) {
  const std::lock_guard guard{the_open_locks().mutex};
  file_ = {path, open_mode::append};
  the_open_locks().files.push_back(&file_);
}

HOOKLINE_INLINE file_lock::~file_lock() { release(); }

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

HOOKLINE_INLINE bool file_lock::has_twin() const {
  const std::lock_guard guard{the_open_locks().mutex};
  for (const auto* other : the_open_locks().files) {
    if (other != &file_ && other->is_open() && other->is_at(file_.path())) return true;
  }
  return false;
}

HOOKLINE_INLINE void file_lock::release() noexcept {
  const std::lock_guard guard{the_open_locks().mutex};
  std::erase(the_open_locks().files, &file_);
  if (is_open()) {  // Closing is not enough: a child may be between its fork and its exec.
    set_range_lock(file_, F_UNLCK);
    ::flock(file_.descriptor(), LOCK_UN);
  }
  file_ = {};
}

}  // namespace hookline::detail
