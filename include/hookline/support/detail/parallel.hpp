#pragma once

#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/os/process.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>

namespace hookline::detail {

/// Calls `work(i)` for each i below the count, and throws the lowest one's error. It is for passes over memory, in
/// pieces that fit the cache: a short job stays on this thread, and a long one takes only enough to fill the bus.
inline void in_parallel(std::size_t count, function_ref<void(std::size_t)> work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  auto failed_at = count;
  const auto drain = [&] {
    for (auto i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        next = count;
        const std::lock_guard lock{failure_mutex};
        if (i < failed_at) failure = std::current_exception();
        failed_at = std::min(failed_at, i);
      }
    }
  };
  std::array<std::thread, 7> helpers;
  const auto wanted = count < 16 ? 0 : std::min({helpers.size(), available_threads() - 1, count / 16});
  std::size_t started = 0;
  try {
    for (; started < wanted; ++started) helpers[started] = new_thread("helper", drain);
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work.
  }
  drain();
  for (std::size_t i = 0; i < started; ++i) helpers[i].join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hookline::detail
