#pragma once

#include <hookline/support/format.hpp>

#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Writes what it can. A reader that has gone away raises no SIGPIPE, which would kill the run before its last save.
[[gnu::noinline]] inline void write_or_drop(int descriptor, std::string_view text) noexcept {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  while (!text.empty()) {
    const auto written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0 && errno == EPIPE) {
      const timespec at_once{};
      sigtimedwait(&broken_pipe, nullptr, &at_once);
    }
    if (written <= 0) break;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// Standard error, with room for one status line that stays below the lines printed.
class console {
 public:
  /// The terminal's width, or nothing if standard error is not a terminal.
  [[nodiscard]] static std::optional<std::size_t> columns() {
    winsize size{};
    if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
    return size.ws_col > 0 ? size.ws_col : 80;
  }

  void print_line(const std::string& line) {
    const std::lock_guard lock{mutex_};
    write_or_drop(STDERR_FILENO, formatted("{}{}\n{}", status_.empty() ? "" : erase_line, line, status_));
  }

  void show_status(std::string status) {
    const std::lock_guard lock{mutex_};
    status_ = std::move(status);
    write_or_drop(STDERR_FILENO, formatted("{}{}", erase_line, status_));
  }

  /// Leaves the status line on the screen as an ordinary line.
  void keep_status() {
    const std::lock_guard lock{mutex_};
    if (!status_.empty()) write_or_drop(STDERR_FILENO, "\n");
    status_.clear();
  }

 private:
  static constexpr const char* erase_line = "\r\x1b[K";

  std::mutex mutex_;
  std::string status_;
};

HOOKLINE_PROCESS_WIDE inline console& the_console() {
  static auto& instance = *new console;  // Never destroyed, like the log that writes to it.
  return instance;
}

}  // namespace hookline::detail
