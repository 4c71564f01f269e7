#pragma once

#include <hookline/support/format.hpp>
#include <hookline/support/os/terminal.hpp>

#include <mutex>
#include <string>
#include <utility>

namespace hookline::detail {

/// Standard error, with room for one status line that stays below the lines printed.
class console {
 public:
  void print_line(const std::string& line) {
    const std::lock_guard lock{mutex_};
    write_or_drop(output_stream::standard_error,
                  fmt::format("{}{}\n{}", status_.empty() ? "" : erase_line, line, status_));
  }

  void show_status(std::string status) {
    const std::lock_guard lock{mutex_};
    status_ = std::move(status);
    write_or_drop(output_stream::standard_error, fmt::format("{}{}", erase_line, status_));
  }

  /// Leaves the status line on the screen as an ordinary line.
  void keep_status() {
    const std::lock_guard lock{mutex_};
    if (!status_.empty()) write_or_drop(output_stream::standard_error, "\n");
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
