#pragma once

#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/process.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/file_lock.ipp>
#else
#include <hookline/support/os/impl/posix/file_lock.ipp>
#endif

#include <filesystem>
#include <mutex>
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
  if (is_open()) unlock_file(file_);
  file_ = {};
}

}  // namespace hookline::detail
