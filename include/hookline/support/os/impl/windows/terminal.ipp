#pragma once

#include <hookline/support/os/impl/windows/calls.hpp>
#include <hookline/support/os/terminal.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace hookline::detail {

[[nodiscard]] inline win32::handle standard_input() noexcept {
  return win32::GetStdHandle(static_cast<win32::dword>(-10));
}

[[nodiscard]] inline win32::handle handle_of(output_stream stream) noexcept {
  return win32::GetStdHandle(static_cast<win32::dword>(stream == output_stream::standard_output ? -11 : -12));
}

[[nodiscard]] inline std::optional<win32::dword> console_mode_of(win32::handle stream) noexcept {
  win32::dword mode = 0;
  return win32::GetConsoleMode(stream, &mode) != 0 ? std::optional{mode} : std::nullopt;
}

/// What was typed next, or nothing at the end of the input, which is Ctrl-Z.
[[nodiscard]] inline std::string read_console() {
  std::array<wchar_t, 4096> typed{};
  for (win32::dword got = 0;;) {
    win32::SetLastError(0);
    win32::ReadConsoleW(standard_input(), typed.data(), static_cast<win32::dword>(typed.size()), &got);
    if (got == 0 && win32::last_error() == win32::error::operation_aborted) continue;  // By Ctrl-C.
    return typed[0] == L'\x1A' ? std::string{} : win32::narrowed({typed.data(), got});
  }
}

HOOKLINE_INLINE void write_or_drop(output_stream stream, std::string_view text) noexcept {
  const auto write_all = [to = handle_of(stream)](auto rest, auto write) {
    for (win32::dword put = 0; !rest.empty(); rest.remove_prefix(put)) {
      if (write(to, rest.data(), static_cast<win32::dword>(rest.size()), &put, nullptr) == 0 || put == 0) return;
    }
  };
  // A console would read bytes in its own code page. A file or a pipe gets the UTF-8.
  if (console_mode_of(handle_of(stream)))
    return write_all(std::wstring_view{win32::widened(text)}, win32::WriteConsoleW);
  write_all(text, win32::WriteFile);
}

/// A console counts as a terminal once it has agreed to obey escape sequences.
HOOKLINE_INLINE std::optional<std::size_t> error_terminal_width() noexcept {
  constexpr win32::dword escape_sequences = 0x1 | 0x4;
  const auto console = handle_of(output_stream::standard_error);
  const auto mode = console_mode_of(console);
  if (!mode || win32::SetConsoleMode(console, *mode | escape_sequences) == 0) return std::nullopt;
  win32::screen_information screen{};
  if (win32::GetConsoleScreenBufferInfo(console, screen.address()) == 0) return std::nullopt;
  return static_cast<std::size_t>(screen.right - screen.left + 1);
}

HOOKLINE_INLINE bool input_is_terminal() noexcept { return console_mode_of(standard_input()).has_value(); }

HOOKLINE_INLINE std::optional<char> read_input_byte() noexcept {
  char letter = 0;
  if (!input_is_terminal()) {
    win32::dword got = 0;
    win32::ReadFile(standard_input(), &letter, 1, &got, nullptr);
    return got == 1 ? std::optional{letter} : std::nullopt;
  }
  static std::string rest_of_line;
  if (rest_of_line.empty()) rest_of_line = read_console();
  if (rest_of_line.empty()) return std::nullopt;
  letter = rest_of_line.front();
  rest_of_line.erase(0, 1);
  return letter;
}

}  // namespace hookline::detail
