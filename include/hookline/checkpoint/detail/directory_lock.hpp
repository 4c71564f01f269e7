#pragma once

#include <hookline/checkpoint/detail/lock_claim.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/file_lock.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace hookline::detail {

/// Keeps other trainers out of a directory. It holds the kernel's locks on a file there, names itself in that file, and
/// touches the file as a heartbeat, which other machines can see even where they cannot see the locks.
class directory_lock {
 public:
  static constexpr const char* file_name = ".hookline.lock";

  /// Waits out a holder that is dead. One that is alive gets `wait` to leave, and is then named in an error.
  directory_lock(const std::filesystem::path& directory, seconds wait, seconds lease) {
    take(directory, wait, lease);
    heart_ = new_thread("lock", [this] { beat(); });
  }

  directory_lock(const directory_lock&) = delete;

  ~directory_lock() {
    {
      const std::lock_guard guard{mutex_};
      is_closing_ = true;
      closing_.notify_one();
    }
    heart_.join();
    try {
      if (is_ours(lock_->opened())) lock_->opened().truncate(0);
    } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): the claim lapses, as after a kill.
    }
  }

  /// Whether this is the directory that is locked, and no other trainer has taken it over.
  [[nodiscard]] bool holds(const std::filesystem::path& directory) {
    const auto path = directory / file_name;
    try {
      if (lock_->opened().is_at(path)) return is_ours(lock_->opened());
    } catch (const io_error& failure) {
      if (!is_gone(failure)) throw;
    }
    try {
      return is_ours(file::open_to_read(path));  // Not every file system keeps a file's number, or its handle.
    } catch (const io_error& failure) {
      if (failure.code() == std::errc::no_such_file_or_directory || failure.code() == std::errc::not_a_directory)
        return false;
      throw;
    }
  }

  /// Where the locked directory is after any renaming, or an empty path if it cannot be found.
  [[nodiscard]] std::filesystem::path present_directory() {
    return is_deleted() ? std::filesystem::path{} : lock_->opened().present_path().parent_path();
  }

  [[nodiscard]] bool is_deleted() {
    try {
      return lock_->opened().is_deleted();
    } catch (const io_error& failure) {
      if (!is_gone(failure)) throw;
      return true;
    }
  }

 private:
  static constexpr double beats_per_lease = 10;

  enum class life : std::uint8_t { alive, ended, unknown };

  /// Watches a holder's heartbeat by this machine's steady clock, so that the machines' clocks need not agree.
  struct pulse {
    std::string id{};
    double touched = 0;
    seconds quiet_since{0};

    /// Returns whether the same holder has touched the file since the last look.
    bool look(const lock_claim& holder, double modified) {
      const bool is_same = id == holder.id;
      if (is_same && modified == touched) return false;
      *this = {holder.id, modified, steady_now()};
      return is_same;
    }

    /// A file that looks long untouched needs to miss only a few beats.
    [[nodiscard]] bool has_stopped(seconds lease) const {
      const bool looks_old = wall_time_now() - touched > lease.count();
      return steady_now() - quiet_since >= (looks_old ? 3 * lease / beats_per_lease : lease);
    }
  };

  void take(const std::filesystem::path& directory, seconds wait, seconds lease) {
    const auto start = steady_now();
    pulse seen;
    for (bool has_said = false;;) {
      // Only opening the file again makes a network file system show what other machines did to it.
      auto& opened = lock_.emplace(directory / file_name).opened();
      const auto cause = lock_->try_lock();
      const bool is_busy = cause == std::errc::operation_would_block;
      own_ = own_claim(opened, lease);
      auto holder = is_busy ? holder_if_readable() : holder_of(opened);
      auto found = holder ? life_of(*holder, !cause) : life::unknown;
      const bool has_beaten = holder && seen.look(*holder, opened.modified_time());
      if (!is_busy && (!holder || found == life::ended || seen.has_stopped(holder->lease)) && claim(holder)) {
        if (cause) {
          log_warning("'{}' cannot be locked ({}): only the note in its lock file keeps a second trainer out",
                      path_text(directory), cause.message());
        }
        return;
      }
      const auto waited = steady_now() - start;
      if (waited >= wait) {
        // Release 0.1 takes an flock, and makes no claim.
        if (const auto process = is_busy && !holder ? lock_->local_holder() : std::nullopt) {
          holder = own_;
          holder->process = *process;
          found = life::alive;
        }
        const auto who = holder ? fmt::format("process {} on {}", holder->process, holder->host) : "an unknown process";
        const bool is_overdue = waited >= 15 * std::max(lease, holder ? holder->lease : lease);
        if (has_beaten || (is_busy && found == life::alive) || is_overdue) {
          fail("'{}' is in use by another trainer, which holds its lock: {}", path_text(directory), who);
        }
        if (!std::exchange(has_said, true)) {
          log_info("'{}' was locked by {}, which shows no sign of life; waiting for the lock to lapse",
                   path_text(directory), who);
        }
      }
      lock_.reset();
      std::this_thread::sleep_for(std::clamp(waited / 50, seconds{0.005}, seconds{0.25}));
    }
  }

  /// Under SMB another's lock also stops reading.
  [[nodiscard]] std::optional<lock_claim> holder_if_readable() {
    try {
      return holder_of(lock_->opened());
    } catch (const io_error&) {
      return std::nullopt;
    }
  }

  /// What this machine can tell of a holder without waiting.
  [[nodiscard]] life life_of(const lock_claim& holder, bool has_kernel_lock) const {
    if (holder.host != own_.host || holder.boot != own_.boot) return life::unknown;
    if (holder.inode != own_.inode) return life::ended;
    if (holder.process_namespace != own_.process_namespace) return has_kernel_lock ? life::ended : life::unknown;
    const bool is_alive =
        holder.process == own_.process ? lock_->has_twin() : process_start(holder.process) == holder.start;
    return is_alive ? life::alive : life::ended;
  }

  [[nodiscard]] bool claim(const std::optional<lock_claim>& replaced) {
    lock_->opened().write(line_of(own_, replaced));
    lock_->opened().flush();
    return is_ours(lock_->opened());
  }

  [[nodiscard]] bool is_ours(const file& lock_file) const {
    const auto holder = holder_of(lock_file);
    return holder && holder->id == own_.id;
  }

  void beat() {
    std::unique_lock guard{mutex_};
    while (
        !wait_until(closing_, guard, steady_now() + (own_.lease / beats_per_lease), [this] { return is_closing_; })) {
      try {
        if (is_ours(lock_->opened())) lock_->opened().touch();
      } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): the next beat tries again.
      }
    }
  }

  std::optional<file_lock> lock_;
  lock_claim own_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool is_closing_ = false;
  std::thread heart_;
};

}  // namespace hookline::detail
