#pragma once

#include <hookline/support/error.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace hookline::detail {

/// Calls a function from the handler of one signal, for as long as this lives. All watches of a signal share one
/// handler, and the last to go puts back the program's own. A second SIGINT kills the process.
class HOOKLINE_PROCESS_WIDE signal_watch {
 public:
  /// `notify` must be safe in a signal handler.
  signal_watch(int signal, std::function<void()> notify) : signal_{signal}, notify_{std::move(notify)} {
    const std::lock_guard lock{process_.mutex};
    if (signal <= 0 || signal >= NSIG) fail("{} is not a signal", signal);
    auto& watched = process_.signals[signal];
    next_ = watched.first.load();
    watched.first = this;
    if (next_ != nullptr) return;
    watched.seen = false;
    struct sigaction action{};
    action.sa_handler = handle;
    action.sa_flags = SA_RESTART;
    if (::sigaction(signal, &action, &watched.before) != 0) {
      watched.first = nullptr;
      fail("signal {} cannot be caught", signal);
    }
  }
  signal_watch(const signal_watch&) = delete;

  ~signal_watch() {
    const std::lock_guard lock{process_.mutex};
    auto& watched = process_.signals[signal_];
    if (watched.first == this && next_ == nullptr) ::sigaction(signal_, &watched.before, nullptr);
    auto* link = &watched.first;
    while (*link != this) link = &link->load()->next_;
    *link = next_.load();
    while (process_.handlers_running > 0) std::this_thread::yield();
  }

 private:
  struct watched_signal {
    std::atomic<signal_watch*> first;
    std::atomic<bool> seen;
    struct sigaction before;
  };

  struct registry {
    std::mutex mutex;
    std::array<watched_signal, NSIG> signals;
    std::atomic<int> handlers_running;
  };

  static void handle(int signal) {
    auto& watched = process_.signals[signal];
    if (watched.seen.exchange(true) && signal == SIGINT) {
      static_cast<void>(std::signal(SIGINT, SIG_DFL));
      static_cast<void>(std::raise(SIGINT));
    }
    ++process_.handlers_running;
    for (const auto* watch = watched.first.load(); watch != nullptr; watch = watch->next_) watch->notify_();
    --process_.handlers_running;
  }

  static registry process_;

  int signal_;
  std::function<void()> notify_;
  std::atomic<signal_watch*> next_ = nullptr;
};

inline constinit signal_watch::registry signal_watch::process_{};

}  // namespace hookline::detail
