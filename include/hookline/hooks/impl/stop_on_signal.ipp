#pragma once

#include <hookline/hooks/stop_on_signal.hpp>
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
  for (const int signal : {SIGHUP, SIGPIPE, SIGXCPU}) {
    if (signal_watch::is_unclaimed(signal)) stop_on(signal);
  }
  // A write past the limit on a file's size then fails as on a full disk.
  if (signal_watch::is_unclaimed(SIGXFSZ)) watches->emplace_front(SIGXFSZ, [] {});
  if (signal_watch::is_unclaimed(SIGUSR1))
    watches->emplace_front(SIGUSR1, [&session] { session.request_extra_save(); });
}

}  // namespace hookline
