#pragma once

#include <hookline/support/os/signal.hpp>

#include <csignal>
#include <functional>

namespace hookline::detail {

HOOKLINE_INLINE std::function<void()> catch_signal(int signal, void (*handler)(int)) {
  struct sigaction action{};
  struct sigaction before{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  if (::sigaction(signal, &action, &before) != 0) return {};
  return [signal, before] { ::sigaction(signal, &before, nullptr); };
}

HOOKLINE_INLINE void raise_unhandled(int signal) noexcept {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

HOOKLINE_INLINE bool is_left_to_default(int signal) noexcept {
  struct sigaction present{};
  return ::sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL;
}

}  // namespace hookline::detail
