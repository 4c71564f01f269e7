#pragma once

#include <hookline/support/config.hpp>

#include <functional>

namespace hookline::detail {

/// Every signal's number is below this.
inline constexpr int signal_limit = 128;

/// Has a signal call a handler, with interrupted system calls restarted. Returns a function that puts back what the
/// program had set before, or an empty one if the signal cannot be caught.
[[nodiscard]] std::function<void()> catch_signal(int signal, void (*handler)(int));

/// Whether the program neither handles nor ignores this signal.
[[nodiscard]] bool is_left_to_default(int signal) noexcept;

/// Lets a signal do what it does to a process that has no handler. Safe in a handler.
void raise_unhandled(int signal) noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/signal.ipp>
#endif
