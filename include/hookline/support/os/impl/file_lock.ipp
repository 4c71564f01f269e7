#pragma once

#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/process.hpp>

#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <mutex>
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

HOOKLINE_INLINE file_lock::file_lock(const std::filesystem::path& path) {
  const std::lock_guard guard{the_open_locks().mutex};
  file_ = {path, open_mode::append};
  the_open_locks().files.push_back(&file_);
}

HOOKLINE_INLINE file_lock::~file_lock() { release(); }

HOOKLINE_INLINE std::error_code file_lock::try_lock() noexcept {
  if (::flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0) return {};
  return {errno == EINTR ? EWOULDBLOCK : errno, std::generic_category()};
}

HOOKLINE_INLINE void file_lock::release() noexcept {
  const std::lock_guard guard{the_open_locks().mutex};
  std::erase(the_open_locks().files, &file_);
  if (is_open()) ::flock(file_.descriptor(), LOCK_UN);  // A child may be between its fork and its exec.
  file_ = {};
}

}  // namespace hookline::detail
