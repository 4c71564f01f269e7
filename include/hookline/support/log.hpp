#pragma once

#include <hookline/support/console.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <string_view>
#include <utility>

namespace hookline {

enum class log_level : std::uint8_t { info, warning, error };

/// Receives each of the library's messages, one call at a time, from any thread.
using log_sink = std::function<void(log_level, std::string_view)>;

namespace detail {

struct log_destination {
  std::recursive_mutex mutex;
  log_sink sink;
};

HOOKLINE_PROCESS_WIDE inline log_destination& the_log() {
  static auto& destination = *new log_destination;  // Never destroyed: a static writer may report from its destructor.
  return destination;
}

[[gnu::noinline]] inline void log_formatted(log_level level, const char* format, format_arguments arguments) noexcept {
  try {
    const auto message = formatted_from(format, arguments);
    auto& destination = the_log();
    const std::lock_guard lock{destination.mutex};
    if (destination.sink) {
      destination.sink(level, message);
      return;
    }
    const char* label = level == log_level::info ? "" : level == log_level::warning ? "warning: " : "error: ";
    the_console().print_line(formatted("hookline: {}{}", label, printable(message, "\n")));
  } catch (...) {  // NOLINT(bugprone-empty-catch): a log that fails must not end a run, and has nowhere to say so.
  }
}

template <class... Arguments>
void log_info(format_for<Arguments...> format, const Arguments&... arguments) noexcept {
  log_formatted(log_level::info, format, {arguments...});
}

template <class... Arguments>
void log_warning(format_for<Arguments...> format, const Arguments&... arguments) noexcept {
  log_formatted(log_level::warning, format, {arguments...});
}

template <class... Arguments>
void log_error(format_for<Arguments...> format, const Arguments&... arguments) noexcept {
  log_formatted(log_level::error, format, {arguments...});
}

}  // namespace detail

/// Replaces the sink and returns the one before. An empty sink stands for standard error.
inline log_sink set_log_sink(log_sink sink) {
  auto& destination = detail::the_log();
  const std::lock_guard lock{destination.mutex};
  return std::exchange(destination.sink, std::move(sink));
}

template <class... Arguments>
void log(log_level level, fmt::format_string<const Arguments&...> format, const Arguments&... arguments) noexcept {
  try {
    detail::log_formatted(level, "{}", {fmt::format(format, arguments...)});
  } catch (...) {
    detail::log_error("a message could not be formatted: {}", detail::message_of(std::current_exception()));
  }
}

}  // namespace hookline
