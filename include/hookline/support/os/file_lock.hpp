#pragma once

#include <hookline/support/os/file.hpp>

#include <filesystem>
#include <system_error>

namespace hookline::detail {

/// An exclusive lock on a file. The kernel releases it when the process dies, so it is never stale, and a forked child
/// does not hold it.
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

  /// Gives up the lock and closes the file. A second call does nothing.
  void release() noexcept;

 private:
  file file_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/file_lock.ipp>
#endif
