#pragma once

#include <hookline/input/bounded_queue.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/stop_token.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

/// Threads that fill a queue under a coordinator. It is a hook, and starts again after each recovery; without a
/// session, call `start`.
///
/// The threads share one `produce()`, and call it until the queue closes. It returns an item, or nothing if it pushes
/// for itself. Throwing end_of_input ends that thread alone, and the last to end closes the queue. Any other error goes
/// to the coordinator and to whoever pops.
template <class T>
class queue_runner {
 public:
  template <std::invocable Produce>
  queue_runner(bounded_queue<T>& queue, Produce produce, count threads = 1)
      : queue_{&queue}, threads_{threads.at_least(1, "a queue_runner's threads")} {
    enqueue_ = [shared = std::make_shared<Produce>(std::move(produce))]([[maybe_unused]] bounded_queue<T>& into) {
      if constexpr (std::is_void_v<std::invoke_result_t<Produce&>>) {
        (*shared)();
      } else {
        into.push((*shared)());
      }
    };
  }

  /// Does nothing while its threads are running.
  void start(coordinator& coord) {
    if (launch_ && launch_->running > 0) {
      if (queue_->is_closed())
        detail::fail("a queue_runner cannot start again while a thread of its last start is alive");
      return;
    }
    launch_.reset();
    queue_->reopen();
    launch_ = std::make_shared<launch>(enqueue_, threads_);
    const auto close = [queue = queue_, &coord] { queue->close(coord.requested_exception()); };
    static_cast<void>(launch_->close_queue.emplace(coord.closing_token(), close));
    for (std::int64_t i = 0; i < threads_; ++i) {
      coord.start_thread(fmt::format("queue_runner/{}", i),
                         [queue = queue_, shared = launch_] { fill(*queue, *shared); });
    }
  }

  void after_create_session(auto& session, coordinator& coord) {
    session.expect_difference();
    start(coord);
  }

 private:
  using enqueuer = std::function<void(bounded_queue<T>&)>;

  struct launch {
    launch(enqueuer work, std::int64_t threads) : enqueue{std::move(work)}, running{threads} {}

    enqueuer enqueue;  ///< May be what keeps the queue alive, so it outlives the callback.
    std::atomic<std::int64_t> running;
    std::optional<stop_callback<std::function<void()>>> close_queue;
  };

  static void fill(bounded_queue<T>& queue, launch& shared) {
    std::exception_ptr failure;
    try {
      while (!queue.is_closed()) shared.enqueue(queue);
    } catch (...) {
      if (!detail::holds<end_of_input>(std::current_exception())) failure = std::current_exception();
    }
    if (failure) queue.close(failure);
    if (--shared.running == 0) queue.close();
    if (failure) std::rethrow_exception(failure);
  }

  bounded_queue<T>* queue_;
  std::int64_t threads_;
  enqueuer enqueue_;
  std::shared_ptr<launch> launch_;
};

}  // namespace hookline
