#pragma once

#include <hookline/hooks/stop_on_signal.hpp>
#include <hookline/support/signal_watch.hpp>

#include <csignal>
#include <forward_list>
#include <initializer_list>
#include <memory>

namespace hookline {

HOOKLINE_INLINE stop_on_signal::stop_on_signal() : stop_on_signal{SIGINT, SIGTERM} {}

HOOKLINE_INLINE stop_on_signal::stop_on_signal(std::initializer_list<int> signals) : signals_{signals} {}

HOOKLINE_INLINE void stop_on_signal::begin(session_control& session) const {
  const auto watches = std::make_shared<std::forward_list<signal_watch>>();
  session.on_close([watches] { watches->clear(); });
  for (const int signal : signals_) watches->emplace_front(signal, [&session, signal] { session.interrupt(signal); });
}

}  // namespace hookline
