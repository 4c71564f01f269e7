#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/support/os/signal.hpp>
#include <hookline/support/signal_watch.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace hookline {
namespace detail {

struct signal_watches {
  struct of_one_signal {
    std::atomic<signal_watch*> first;
    std::atomic<bool> seen;
    bool was_unclaimed;
  };

  std::array<of_one_signal, signal_limit> signals;
  std::atomic<int> handlers_running;
};

HOOKLINE_PROCESS_WIDE inline constinit signal_watches the_signal_watches{};

HOOKLINE_PROCESS_WIDE inline std::mutex& signal_watches_mutex() {
  static auto& mutex = *new std::mutex;  // Never destroyed: a static session ends its watches from its destructor.
  return mutex;
}

}  // namespace detail

HOOKLINE_INLINE signal_watch::signal_watch(int signal, std::function<void()> notify)
    : signal_{signal}, process_{detail::process_id()}, notify_{std::move(notify)} {
  auto& process = detail::the_signal_watches;
  const std::lock_guard lock{detail::signal_watches_mutex()};
  if (signal <= 0 || signal >= detail::signal_limit) detail::fail("{} is not a signal", signal);
  auto& watched = process.signals[static_cast<std::size_t>(signal)];
  next_ = watched.first.load();
  watched.first = this;
  if (next_ != nullptr) {
    uncatch_ = next_.load()->uncatch_;
    return;
  }
  watched.seen = false;
  watched.was_unclaimed = detail::is_left_to_default(signal);
  uncatch_ = detail::catch_signal(signal, handle);
  if (uncatch_) return;
  watched.first = nullptr;
  detail::fail("signal {} cannot be caught", signal);
}

HOOKLINE_INLINE signal_watch::~signal_watch() {
  auto& process = detail::the_signal_watches;
  const std::lock_guard lock{detail::signal_watches_mutex()};
  auto* link = &process.signals[static_cast<std::size_t>(signal_)].first;
  if (*link == this && next_ == nullptr) uncatch_();
  while (*link != this) link = &link->load()->next_;
  *link = next_.load();
  while (process.handlers_running > 0) std::this_thread::yield();
}

HOOKLINE_INLINE void signal_watch::handle(int signal) {
  auto& process = detail::the_signal_watches;
  auto& watched = process.signals[static_cast<std::size_t>(signal)];
  if (watched.seen.exchange(true) && signal == SIGINT) detail::raise_unhandled(signal);
  ++process.handlers_running;
  const auto* newest = watched.first.load();
  if (newest != nullptr && newest->process_ != detail::process_id()) {
    newest->uncatch_();
    static_cast<void>(std::raise(signal));
  }
  for (const auto* watch = newest; watch != nullptr && watch->process_ == detail::process_id(); watch = watch->next_)
    watch->notify_();
  --process.handlers_running;
}

HOOKLINE_INLINE bool signal_watch::is_unclaimed(int signal) {
  if (signal <= 0 || signal >= detail::signal_limit) return false;
  auto& process = detail::the_signal_watches;
  const std::lock_guard lock{detail::signal_watches_mutex()};
  const auto& watched = process.signals[static_cast<std::size_t>(signal)];
  return watched.first != nullptr ? watched.was_unclaimed : detail::is_left_to_default(signal);
}

}  // namespace hookline
