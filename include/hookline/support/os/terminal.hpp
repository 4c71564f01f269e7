#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hookline::detail {

enum class output_stream : std::uint8_t { standard_output, standard_error };

/// Writes what it can. A reader that has gone away raises no SIGPIPE, which would kill the run before its last save.
void write_or_drop(output_stream stream, std::string_view text) noexcept;

/// The width of the terminal behind standard error, or nothing if there is none.
[[nodiscard]] std::optional<std::size_t> error_terminal_width() noexcept;

[[nodiscard]] bool input_is_terminal() noexcept;

/// The next byte of standard input, past any buffer, or nothing at its end.
[[nodiscard]] std::optional<char> read_input_byte() noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/terminal.ipp>
#endif
