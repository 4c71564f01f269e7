#pragma once

// Turns what happens to the console into calls of signal handlers.

#include <hookline/support/os/impl/windows/api.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>

namespace hookline::detail::win32 {

using signal_handler = void (*)(int);

inline constinit std::array<std::atomic<signal_handler>, NSIG> signal_handlers{};

[[nodiscard]] inline std::atomic<signal_handler>& handler_of(int signal) noexcept {
  return signal_handlers[static_cast<std::size_t>(signal)];
}

/// Windows calls this on a new thread. It returns whether the event is dealt with.
inline int pass_on_console_event(dword event) {
  enum : dword { control_c = 0, control_break = 1, closing = 2, shutting_down = 6 };
  const bool is_final = event == closing || event == shutting_down;
  const int signal = is_final ? SIGTERM : event == control_c ? SIGINT : event == control_break ? SIGBREAK : 0;
  const auto handler = handler_of(signal).load();
  if (handler == nullptr) return 0;
  handler(signal);
  // The process ends as soon as this returns. Until then it has the few seconds that Windows allows, to save and exit.
  if (is_final) Sleep(~dword{0});
  return 1;
}

}  // namespace hookline::detail::win32
