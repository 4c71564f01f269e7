#pragma once

#include <hookline/hooks/stop_on_signal.hpp>
#include <hookline/support/os/signal.hpp>
#include <hookline/support/signal_watch.hpp>

#include <csignal>
#include <forward_list>
#include <initializer_list>
#include <memory>

namespace hookline {

HOOKLINE_INLINE stop_on_signal::stop_on_signal() noexcept = default;

HOOKLINE_INLINE stop_on_signal::stop_on_signal(std::initializer_list<int> signals) : signals_{signals} {}

HOOKLINE_INLINE void stop_on_signal::begin(session_control& session) const {
  const auto watches = std::make_shared<std::forward_list<signal_watch>>();
  session.on_close([watches] { watches->clear(); });
  const auto stop_on = [&](int signal) {
    watches->emplace_front(signal, [&session, signal] { session.interrupt(signal); });
  };
  for (const int signal : signals_) stop_on(signal);
  if (!signals_.empty()) return;

  for (const int signal : {SIGINT, SIGTERM}) stop_on(signal);
  for (const int signal : detail::other_ending_signals) {
    if (signal_watch::is_unclaimed(signal)) stop_on(signal);
  }
  // A write past the limit on a file's size then fails as on a full disk.
  if (signal_watch::is_unclaimed(detail::file_size_signal)) watches->emplace_front(detail::file_size_signal, [] {});
  if (signal_watch::is_unclaimed(detail::user_signal))
    watches->emplace_front(detail::user_signal, [&session] { session.request_extra_save(); });
}

}  // namespace hookline
