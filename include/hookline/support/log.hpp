#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/format.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace hookline {

enum class log_level : std::uint8_t { info, warning, error };

/// Receives each of the library's messages, one call at a time, from any thread.
using log_sink = std::function<void(log_level, std::string_view)>;

/// Replaces the sink and returns the one before. An empty sink stands for standard error.
log_sink set_log_sink(log_sink sink);

/// What `log` calls, once it has erased the arguments' types.
void vlog(log_level level, fmt::string_view format, fmt::format_args arguments) noexcept;

/// Formats a message as fmt does, and hands it to the sink. It never throws, since a log must not end a run.
template <class... Arguments>
void log(log_level level, fmt::format_string<const Arguments&...> format, const Arguments&... arguments) noexcept {
  vlog(level, detail::format_text(format), fmt::make_format_args(arguments...));
}

/// The number of columns of the terminal that shows standard error, or nothing if that is not a terminal.
[[nodiscard]] std::optional<std::size_t> terminal_width() noexcept;

/// Shows one line on the terminal, in place of the one before. Messages appear above it. It is cut to fit.
void show_status_line(std::string_view line);

/// Leaves the status line on the screen as an ordinary line.
void keep_status_line();

namespace detail {

template <class... Arguments>
void log_info(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) noexcept {
  vlog(log_level::info, format_text(format), fmt::make_format_args(arguments...));
}

template <class... Arguments>
void log_warning(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) noexcept {
  vlog(log_level::warning, format_text(format), fmt::make_format_args(arguments...));
}

template <class... Arguments>
void log_error(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) noexcept {
  vlog(log_level::error, format_text(format), fmt::make_format_args(arguments...));
}

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/log.ipp>
#endif
