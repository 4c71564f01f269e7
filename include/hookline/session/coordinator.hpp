#pragma once

#include <hookline/support/detail/wait.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/detail/thread.hpp>

#include <concepts>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

namespace hookline {

/// Lets threads stop together, and carries the first error of any of them to the one that joins.
class coordinator {
 public:
  static constexpr seconds default_grace_period{120};

  coordinator() = default;
  /// Makes a coordinator whose `closing_token` waits for `close_queues`, unless an error comes first. A session's does,
  /// so that a stop never cuts a step short.
  struct closes_later {};
  explicit coordinator(closes_later /*tag*/) { shared_->closes_with_stop = false; }
  coordinator(const coordinator&) = delete;

  /// Stops and joins the threads. An error that nobody has collected is logged.
  ~coordinator() {
    try {
      shut_down();
      if (!shared_->joined) join();
    } catch (...) {
      detail::log_error("{}", detail::message_of(std::current_exception()));
    }
  }

  /// Asks every thread to stop. The first error is kept, whenever it comes; end_of_input is not an error.
  /// After `join` nobody is left to hear of an error, so it is thrown back.
  void request_stop(const std::exception_ptr& cause = {}) { shared_->request_stop(cause); }

  template <std::derived_from<std::exception> Error>
  void request_stop(const Error& cause) {
    request_stop(std::make_exception_ptr(cause));
  }

  [[nodiscard]] bool should_stop() const noexcept { return shared_->stop.stop_requested(); }
  [[nodiscard]] std::stop_token stop_token() const noexcept { return shared_->stop.get_token(); }

  /// Says when queues are to close, which may be later than the stop.
  [[nodiscard]] std::stop_token closing_token() const noexcept { return shared_->closing.get_token(); }
  void close_queues() noexcept { shared_->closing.request_stop(); }

  /// Requests a stop and closes the queues.
  void shut_down() {
    request_stop();
    close_queues();
  }

  /// Returns whether a stop was requested within the timeout.
  bool wait_for_stop(seconds timeout = forever) const { return shared_->wait_for_stop(detail::steady_now() + timeout); }

  /// Calls `work`, and turns what it throws into a stop request.
  template <std::invocable Work>
  void stop_on_exception(Work&& work) {
    try {
      std::forward<Work>(work)();
    } catch (...) {
      request_stop(std::current_exception());
    }
  }

  [[nodiscard]] std::exception_ptr requested_exception() const {
    const std::lock_guard lock{shared_->mutex};
    return shared_->first_error;
  }

  void raise_requested_exception() const {
    if (const auto cause = requested_exception()) std::rethrow_exception(cause);
  }

  /// Makes the coordinator as new. Call it after `join`.
  void clear_stop() {
    const bool closes_with_stop = shared_->closes_with_stop;
    shared_ = std::make_shared<shared_state>();
    shared_->closes_with_stop = closes_with_stop;
  }

  /// Runs `body()` or `body(std::stop_token)` on a new thread. What it throws becomes a stop request.
  template <class Body>
    requires std::invocable<Body&> || std::invocable<Body&, std::stop_token>
  void start_thread(std::string name, Body body) {
    launch(std::move(name), [held = std::make_shared<Body>(std::move(body)), token = stop_token()] {
      if constexpr (std::invocable<Body&, std::stop_token>) {
        (*held)(token);
      } else {
        (*held)();
      }
    });
  }

  /// Takes over a std::thread or a std::jthread, for `join` to wait for. A jthread's own token gets the stop.
  template <class Thread>
    requires std::same_as<Thread, std::thread> || std::same_as<Thread, std::jthread>
  void register_thread(std::string name, Thread thread) {
    start_thread(std::move(name), [adopted = std::move(thread)](const std::stop_token& token) mutable {
      std::stop_source own_stop{std::nostopstate};
      if constexpr (std::same_as<Thread, std::jthread>) own_stop = adopted.get_stop_source();
      const std::stop_callback pass_on{token, [&] { own_stop.request_stop(); }};
      adopted.join();
    });
  }

  /// Calls `body` on a new thread until the stop: at once and then at a fixed rate, catching up if late.
  void loop(std::string name, seconds interval, std::function<void()> body) {
    launch(std::move(name), [shared = shared_, interval, repeated = std::move(body)] {
      for (auto next = detail::steady_now(); !shared->wait_for_stop(next); next += interval) repeated();
    });
  }

  /// Waits until the threads end, and for at most the grace period once a stop is requested. Then throws the first
  /// error, or else one that names the threads still alive. Those are let go, and only logged if `ignore_live_threads`.
  void join(seconds grace_period = default_grace_period, bool ignore_live_threads = false) {
    std::unique_lock lock{shared_->mutex};
    const auto all_ended = [this] { return shared_->running == 0; };
    shared_->changed.wait(lock, [&] { return all_ended() || should_stop(); });
    detail::wait_until(shared_->changed, lock, detail::steady_now() + grace_period, all_ended);
    std::string alive;
    for (auto& member : shared_->threads) {
      if (!member.thread.joinable()) continue;
      if (member.ended) {
        member.thread.join();
      } else {
        alive += fmt::format("{}'{}'", alive.empty() ? "" : ", ", member.name);
        member.thread.detach();
      }
    }
    shared_->joined = true;
    lock.unlock();

    if (alive.empty()) return raise_requested_exception();
    const auto complaint =
        fmt::format("threads still alive {} s after the stop: {}", grace_period.count(), alive);
    if (!ignore_live_threads && !requested_exception()) throw error{complaint};
    detail::log_warning("{}", complaint);
    raise_requested_exception();
  }

 private:
  struct member_thread {
    std::string name;
    std::thread thread{};
    bool ended = false;
  };

  /// Outlives the coordinator for as long as a thread that was let go still runs.
  struct shared_state {
    std::mutex mutex;
    std::condition_variable changed;
    std::stop_source stop;
    std::stop_source closing;
    std::exception_ptr first_error;
    std::list<member_thread> threads;
    int running = 0;
    bool closes_with_stop = true;
    bool joined = false;

    void request_stop(const std::exception_ptr& cause) {
      const bool is_error = cause && !detail::holds<end_of_input>(cause);
      if (is_error) {
        const std::lock_guard lock{mutex};
        if (joined) std::rethrow_exception(cause);
        if (!first_error) first_error = cause;
      }
      stop.request_stop();
      if (is_error || closes_with_stop) closing.request_stop();
      const std::lock_guard lock{mutex};
      changed.notify_all();
    }

    bool wait_for_stop(seconds deadline) {
      std::unique_lock lock{mutex};
      return detail::wait_until(changed, lock, deadline, [this] { return stop.stop_requested(); });
    }
  };

  void launch(std::string name, std::function<void()> body) {
    const std::lock_guard lock{shared_->mutex};
    auto& member = shared_->threads.emplace_back(member_thread{std::move(name)});
    member.thread = detail::new_thread(member.name, [shared = shared_, &member, work = std::move(body)]() mutable {
      try {
        std::exchange(work, nullptr)();  // What it captured is gone before the thread counts as ended.
      } catch (...) {
        report_from_thread(*shared, member.name);
      }
      const std::lock_guard ending{shared->mutex};
      member.ended = true;
      --shared->running;
      shared->changed.notify_all();
    });
    ++shared_->running;
    shared_->joined = false;
  }

  static void report_from_thread(shared_state& shared, const std::string& name) {
    try {
      shared.request_stop(std::current_exception());
    } catch (...) {
      detail::log_error("thread '{}' failed after the join: {}", name, detail::message_of(std::current_exception()));
    }
  }

  std::shared_ptr<shared_state> shared_ = std::make_shared<shared_state>();
};

}  // namespace hookline
