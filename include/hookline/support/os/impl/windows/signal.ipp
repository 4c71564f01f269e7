#pragma once

#include <hookline/support/os/impl/windows/calls.hpp>
#include <hookline/support/os/signal.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <functional>

namespace hookline::detail {

using signal_handler = void (*)(int);

inline constinit std::array<std::atomic<signal_handler>, signal_limit> signal_handlers{};

[[nodiscard]] inline std::atomic<signal_handler>& handler_of(int signal) noexcept {
  return signal_handlers[static_cast<std::size_t>(signal)];
}

/// The C library ends the process if it is asked about a signal that it does not know.
[[nodiscard]] inline bool can_be_caught(int signal) noexcept {
  return signal == SIGINT || signal == SIGTERM || signal == SIGBREAK;
}

/// For `std::raise`. The C library forgets a handler each time that it calls it.
inline void pass_on_signal(int signal) {
  const auto handler = handler_of(signal).load();
  if (handler == nullptr) return;
  static_cast<void>(std::signal(signal, pass_on_signal));
  handler(signal);
}

/// Windows calls this on a new thread. It returns whether the event is dealt with.
inline int pass_on_console_event(win32::dword event) {
  enum : win32::dword { control_c = 0, control_break = 1, closing = 2, shutting_down = 6 };
  const bool is_final = event == closing || event == shutting_down;
  const int signal = is_final ? SIGTERM : event == control_c ? SIGINT : event == control_break ? SIGBREAK : 0;
  const auto handler = handler_of(signal).load();
  if (handler == nullptr) return 0;
  handler(signal);
  // The process ends as soon as this returns. Until then it has the few seconds that Windows allows, to save and exit.
  if (is_final) win32::Sleep(~win32::dword{0});
  return 1;
}

HOOKLINE_INLINE std::function<void()> catch_signal(int signal, void (*handler)(int)) {
  if (!can_be_caught(signal)) return {};
  // Ours must be the newer, to be called before the C library's, which that sets when it is first asked about SIGINT.
  // It is never removed, since that would wait for a call of it that does not return.
  [[maybe_unused]] static const bool is_set_up = [] {
    static_cast<void>(is_left_to_default(SIGINT));
    return win32::SetConsoleCtrlHandler(pass_on_console_event, 1) != 0;
  }();
  handler_of(signal) = handler;
  return [signal, before = std::signal(signal, pass_on_signal)] {
    handler_of(signal) = nullptr;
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
