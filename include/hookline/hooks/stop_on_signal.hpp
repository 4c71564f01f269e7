#pragma once

#include <hookline/session/control.hpp>
#include <hookline/support/signal_watch.hpp>

#include <csignal>
#include <forward_list>
#include <initializer_list>
#include <memory>
#include <vector>

namespace hookline {

/// Finishes the step, saves and stops on SIGINT or SIGTERM, or on the signals given, with exit code 128 + n.
/// A second Ctrl-C kills. The program's own handlers are back once the run ends.
class stop_on_signal {
 public:
  stop_on_signal() = default;
  stop_on_signal(std::initializer_list<int> signals) : signals_{signals} {}

  void begin(auto& session) const {
    const auto watches = std::make_shared<std::forward_list<signal_watch>>();
    session.on_close([watches] { watches->clear(); });
    for (const int signal : signals_) watches->emplace_front(signal, [&session, signal] { session.interrupt(signal); });
  }

 private:
  std::vector<int> signals_{SIGINT, SIGTERM};
};

}  // namespace hookline
