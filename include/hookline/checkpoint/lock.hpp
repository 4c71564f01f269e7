#pragma once

#include <hookline/support/os/file.hpp>
#include <hookline/support/log.hpp>

#include <pthread.h>
#include <sys/file.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <thread>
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
    ::pthread_atfork([] { the_open_locks().mutex.lock(); }, [] { the_open_locks().mutex.unlock(); }, close_in_child);
    return new open_locks;  // Never destroyed: a static session releases its lock from its destructor.
  }();
  return locks;
}

/// Keeps other trainers out of a directory. The kernel releases it when the process dies, so it is never stale.
class directory_lock {
 public:
  directory_lock(const std::filesystem::path& directory, std::chrono::duration<double> patience) {
    {
      const std::lock_guard guard{the_open_locks().mutex};
      file_ = {directory / ".hookline.lock", open_mode::append};
      the_open_locks().files.push_back(&file_);
    }
    const auto start = std::chrono::steady_clock::now();
    while (::flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) {
        log_warning("'{}' cannot be locked ({}): nothing keeps a second trainer out", directory.native(),
                    std::generic_category().message(errno));
        return;
      }
      if (std::chrono::steady_clock::now() - start >= patience) {
        release();
        fail("'{}' is in use by another trainer, which holds its lock", directory.native());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }
  directory_lock(const directory_lock&) = delete;
  ~directory_lock() { release(); }

  /// False in a forked child.
  [[nodiscard]] bool is_held() const noexcept { return file_.is_open(); }

  void release() noexcept {
    const std::lock_guard guard{the_open_locks().mutex};
    std::erase(the_open_locks().files, &file_);
    if (is_held()) ::flock(file_.descriptor(), LOCK_UN);  // A child may be between its fork and its exec.
    file_ = {};
  }

 private:
  file file_;
};

}  // namespace hookline::detail
