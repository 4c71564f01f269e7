#pragma once

#include <hookline/support/config.hpp>

#include <atomic>
#include <cstdint>
#include <functional>

namespace hookline {

/// Calls a function from the handler of one signal, for as long as this lives. All watches of a signal share one
/// handler, and the last to go puts back the program's own. A second SIGINT kills the process. In a forked child,
/// a signal does what it would have done without the parent's watches.
class HOOKLINE_PROCESS_WIDE signal_watch {
 public:
  /// `notify` must be safe in a signal handler. It throws if the signal cannot be caught.
  signal_watch(int signal, std::function<void()> notify);

  signal_watch(const signal_watch&) = delete;

  /// Waits for a call of `notify` that is in progress.
  ~signal_watch();

  /// Whether the program itself neither handles nor ignores this signal, whatever watches it has.
  [[nodiscard]] static bool is_unclaimed(int signal);

 private:
  static void handle(int signal);

  int signal_;
  std::int64_t process_;
  std::function<void()> notify_;
  std::function<void()> uncatch_;
  std::atomic<signal_watch*> next_ = nullptr;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/signal_watch.ipp>
#endif
