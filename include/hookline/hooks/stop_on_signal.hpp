#pragma once

#include <hookline/session/session.hpp>

#include <csignal>
#include <initializer_list>
#include <vector>

namespace hookline {

/// Finishes the step, saves and stops on a signal, with exit code 128 + n. A second Ctrl-C kills. The program's own
/// handlers are back once the run ends.
class stop_on_signal {
 public:
  /// Stops on SIGINT and SIGTERM. Unless the program handles or ignores them, it also stops on SIGHUP, SIGPIPE and
  /// SIGXCPU, and on SIGUSR1 it saves and goes on. On Windows it stops on Ctrl-C and Ctrl-Break, and when the
  /// console is closed or the machine shuts down, which count as SIGTERM.
  stop_on_signal() noexcept;

  /// Stops on these signals, and leaves all others alone.
  stop_on_signal(std::initializer_list<int> signals);

  void begin(session_control& session) const;

 private:
  std::vector<int> signals_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/stop_on_signal.ipp>
#endif
