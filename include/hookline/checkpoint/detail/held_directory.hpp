#pragma once

#include <hookline/checkpoint/detail/directory_lock.hpp>
#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <forward_list>
#include <memory>
#include <optional>
#include <system_error>

namespace hookline::detail {

/// The directory that a job may write to. It is the one that the job locked, wherever that is moved. If that is deleted
/// or taken over it is a new one, since the old name may be another job's by then.
class held_directory {
 public:
  /// Creates and locks the directory.
  held_directory(const std::filesystem::path& given, const store_options& options) : lease_{options.lock_lease} {
    if (given.empty()) fail("checkpoints need a directory, and its name is empty");
    retry(options.retry_final_for, [&] {
      make_durable_directories(given);
      first_ = pinned(given);
      require_writable(first_);
      lock_ = std::make_unique<directory_lock>(first_, options.lock_wait, lease_);
    });
  }

  /// The absolute path. Any thread may ask, and the reference stays valid.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return *path_.load(); }

  [[nodiscard]] bool is_held() { return lock_->holds(path()); }

  /// Makes `path()` a directory that is held, and returns whether it had to act. `newest` is the job's last checkpoint.
  bool hold(std::optional<std::int64_t> newest) {
    if (is_held()) return false;
    if (const auto moved = lock_->present_directory(); !moved.empty() && lock_->holds(moved)) {
      log_warning("'{}' was moved; this run's checkpoints follow it to '{}'", path_text(path()), path_text(moved));
      path_ = &later_.emplace_front(moved);
    } else if (lacks_only_its_lock(newest)) {
      lock_ = std::make_unique<directory_lock>(path(), seconds{0}, lease_);
      log_warning("the lock file of '{}' was deleted, and has been made again", path_text(path()));
    } else {
      const auto other = make_other_directory();
      lock_ = std::make_unique<directory_lock>(other, seconds{0}, lease_);
      log_warning("'{}' was deleted or taken over; this run's checkpoints go to '{}'", path_text(path()),
                  path_text(other));
      path_ = &later_.emplace_front(other);
    }
    return true;
  }

  void release() noexcept {
    lock_.reset();
    if (path() == first_) return;
    log_warning("this run's checkpoints are in '{}', not in '{}'; to go on, name that directory", path_text(path()),
                path_text(first_));
  }

 private:
  /// Any other job would have made a lock file.
  [[nodiscard]] bool lacks_only_its_lock(std::optional<std::int64_t> newest) const {
    if (!newest || !is_folder(path())) return false;
    std::optional<std::int64_t> highest;
    for (const auto& name : names_in(path())) {
      if (name == directory_lock::file_name) return false;
      highest = std::max(highest, step_in(name));
    }
    return highest == newest;
  }

  /// Makes a directory beside the first, or among the temporary files if that is not allowed.
  [[nodiscard]] std::filesystem::path make_other_directory() {
    auto base = first_.lexically_normal();
    if (!base.has_filename()) base = base.parent_path();
    try {
      // If nothing was deleted, a missing parent is a file system that is away for a while.
      if (lock_->is_deleted()) make_durable_directories(base.parent_path());
      for (int copy = 1;; ++copy) {
        auto other = as_path(fmt::format("{}.rescued{}", path_text(base), copy == 1 ? "" : fmt::format(".{}", copy)));
        const auto cause = make_directory(other);
        if (!cause) {
          sync_directory(base.parent_path());
          return other;
        }
        if (cause != std::errc::file_exists) fail_io("create the directory", other, cause);
      }
    } catch (const io_error& failure) {
      if (may_pass(failure) || is_gone(failure)) throw;
      return make_temporary_directory();
    }
  }

  seconds lease_;
  std::filesystem::path first_;
  std::forward_list<std::filesystem::path> later_;
  std::atomic<const std::filesystem::path*> path_ = &first_;
  std::unique_ptr<directory_lock> lock_;
};

}  // namespace hookline::detail
