#pragma once

#include <hookline/support/os/terminal.hpp>

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <optional>
#include <string_view>

namespace hookline::detail {

/// Returns false if the reader has gone away.
inline bool write_while_possible(int descriptor, std::string_view text) noexcept {
  while (!text.empty()) {
    const auto written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written == 0 || errno != EPIPE;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

HOOKLINE_INLINE void write_or_drop(output_stream stream, std::string_view text) noexcept {
  const int descriptor = stream == output_stream::standard_output ? STDOUT_FILENO : STDERR_FILENO;
#ifdef __APPLE__
  const int before = ::fcntl(descriptor, F_GETNOSIGPIPE);
  ::fcntl(descriptor, F_SETNOSIGPIPE, 1);
  write_while_possible(descriptor, text);
  if (before == 0) ::fcntl(descriptor, F_SETNOSIGPIPE, 0);
#else
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  if (!write_while_possible(descriptor, text)) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
#endif
}

HOOKLINE_INLINE std::optional<std::size_t> error_terminal_width() noexcept {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

HOOKLINE_INLINE bool input_is_terminal() noexcept { return ::isatty(STDIN_FILENO) != 0; }

HOOKLINE_INLINE std::optional<char> read_input_byte() noexcept {
  for (char letter = 0;;) {
    const auto got = ::read(STDIN_FILENO, &letter, 1);
    if (got == 1) return letter;
    if (got == 0 || errno != EINTR) return std::nullopt;
  }
}

}  // namespace hookline::detail
