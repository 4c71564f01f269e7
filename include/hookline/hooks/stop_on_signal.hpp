#pragma once

#include <hookline/session/control.hpp>
#include <hookline/support/signal_watch.hpp>

#include <csignal>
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

  void begin(session_control& session) {
    for (const int signal : signals_) {
      watches_.push_back(
          std::make_shared<detail::signal_watch>(signal, [&session, signal] { session.interrupt(signal); }));
    }
    session.on_close([this] { watches_.clear(); });
  }

 private:
  std::vector<int> signals_{SIGINT, SIGTERM};
  std::vector<std::shared_ptr<detail::signal_watch>> watches_;
};

}  // namespace hookline
