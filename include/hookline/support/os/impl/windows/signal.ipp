#pragma once

#include <hookline/support/os/impl/windows/console_events.hpp>
#include <hookline/support/os/signal.hpp>

#include <csignal>
#include <functional>

namespace hookline::detail {

/// The C library ends the process if it is asked about a signal that it does not know.
[[nodiscard]] inline bool can_be_caught(int signal) noexcept {
  return signal == SIGINT || signal == SIGTERM || signal == SIGBREAK;
}

/// For `std::raise`. The C library forgets a handler each time that it calls it.
inline void pass_on_signal(int signal) {
  const auto handler = win32::handler_of(signal).load();
  if (handler == nullptr) return;
  static_cast<void>(std::signal(signal, pass_on_signal));
  handler(signal);
}

HOOKLINE_INLINE std::function<void()> catch_signal(int signal, void (*handler)(int)) {
  if (!can_be_caught(signal)) return {};
  // Ours must be the newer, to be called before the C library's, which that sets when it is first asked about SIGINT.
  // It is never removed, since that would wait for a call of it that does not return.
  [[maybe_unused]] static const bool is_set_up = [] {
    static_cast<void>(is_left_to_default(SIGINT));
    return win32::SetConsoleCtrlHandler(win32::pass_on_console_event, 1) != 0;
  }();
  win32::handler_of(signal) = handler;
  return [signal, before = std::signal(signal, pass_on_signal)] {
    win32::handler_of(signal) = nullptr;
    static_cast<void>(std::signal(signal, before));
  };
}

HOOKLINE_INLINE void raise_unhandled(int signal) noexcept {
  win32::TerminateProcess(win32::GetCurrentProcess(), static_cast<unsigned>(128 + signal));
}

HOOKLINE_INLINE bool is_left_to_default(int signal) noexcept {
  if (!can_be_caught(signal)) return false;
  const auto present = std::signal(signal, SIG_IGN);
  static_cast<void>(std::signal(signal, present));
  return present == SIG_DFL;
}

}  // namespace hookline::detail
