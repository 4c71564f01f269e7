#pragma once

#include <hookline/support/detail/console.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

namespace detail {

struct log_destination {
  std::recursive_mutex mutex;
  log_sink sink;
};

HOOKLINE_PROCESS_WIDE inline log_destination& the_log() {
  static auto& destination = *new log_destination;  // Never destroyed: a static writer may report from its destructor.
  return destination;
}

inline void deliver(log_level level, std::string_view message) {
  auto& destination = the_log();
  const std::lock_guard lock{destination.mutex};
  if (destination.sink) return destination.sink(level, message);
  const char* label = level == log_level::info ? "" : level == log_level::warning ? "warning: " : "error: ";
  the_console().print_line(fmt::format("hookline: {}{}", label, printable(message, "\n")));
}

}  // namespace detail

HOOKLINE_INLINE log_sink set_log_sink(log_sink sink) {
  auto& destination = detail::the_log();
  const std::lock_guard lock{destination.mutex};
  return std::exchange(destination.sink, std::move(sink));
}

HOOKLINE_INLINE void vlog(log_level level, fmt::string_view format, fmt::format_args arguments) noexcept {
  try {
    std::string message;
    try {
      message = fmt::vformat(format, arguments);
    } catch (...) {
      level = log_level::error;
      message = "a message could not be formatted: " + detail::message_of(std::current_exception());
    }
    detail::deliver(level, message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a log that fails must not end a run, and has nowhere to say so.
  }
}

HOOKLINE_INLINE std::optional<std::size_t> terminal_width() noexcept { return detail::error_terminal_width(); }

HOOKLINE_INLINE void show_status_line(std::string_view line) {
  // A line that wrapped could not be redrawn in place.
  if (const auto columns = terminal_width()) {
    detail::the_console().show_status(fmt::format("{:.{}}", printable(line), *columns - 1));
  }
}

HOOKLINE_INLINE void keep_status_line() { detail::the_console().keep_status(); }

}  // namespace hookline
