#pragma once

#include <hookline/support/config.hpp>

#include <array>
#include <csignal>
#include <functional>

namespace hookline::detail {

/// Every signal's number is below this.
inline constexpr int signal_limit = 128;

// The signals besides SIGINT and SIGTERM that ask a program to end, the one for a file that is too large, and the one
// that is left to users. 0 stands for one that the system lacks.
#ifdef _WIN32
inline constexpr std::array other_ending_signals{SIGBREAK};
inline constexpr int file_size_signal = 0;
inline constexpr int user_signal = 0;
#else
inline constexpr std::array other_ending_signals{SIGHUP, SIGPIPE, SIGXCPU};
inline constexpr int file_size_signal = SIGXFSZ;
inline constexpr int user_signal = SIGUSR1;
#endif

/// Has a signal call a handler, with interrupted system calls restarted. Returns a function that puts back what the
/// program had set before, or an empty one if the signal cannot be caught. On Windows, Ctrl-C is SIGINT,
/// Ctrl-Break is SIGBREAK, and closing the console or shutting down is SIGTERM.
[[nodiscard]] std::function<void()> catch_signal(int signal, void (*handler)(int));

/// Whether the program neither handles nor ignores this signal.
[[nodiscard]] bool is_left_to_default(int signal) noexcept;

/// Lets a signal do what it does to a process that has no handler. Safe in a handler.
void raise_unhandled(int signal) noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/signal.ipp>
#endif
