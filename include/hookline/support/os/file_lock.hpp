#pragma once

#include <hookline/support/os/file.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>

namespace hookline::detail {

/// An exclusive lock on a file, which stops nobody from reading or writing it. On POSIX it is of both kinds: `flock`,
/// and the `fcntl` lock that some cluster file systems alone share between nodes. The kernel releases it when the
/// process dies, and a child process does not hold it.
class file_lock {
 public:
  /// Opens the file, and creates it if it is missing. It does not take the lock.
  explicit file_lock(const std::filesystem::path& path);
  file_lock(const file_lock&) = delete;
  ~file_lock();

  /// Takes the lock without waiting, or returns why it could not: `operation_would_block` means to try again.
  [[nodiscard]] std::error_code try_lock() noexcept;

  /// False after `release`, and in a forked child.
  [[nodiscard]] bool is_open() const noexcept { return file_.is_open(); }

  [[nodiscard]] file& opened() noexcept { return file_; }

  /// The process of this machine that has an `flock` on the file, if one can be seen.
  [[nodiscard]] std::optional<std::int64_t> local_holder() const;

  /// Whether another file_lock of this process has the same file open.
  [[nodiscard]] bool has_twin() const;

  /// Gives up the lock and closes the file. A second call does nothing.
  void release() noexcept;

 private:
  file file_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/file_lock.ipp>
#endif
