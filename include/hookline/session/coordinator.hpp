#pragma once

#include <hookline/support/duration.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/stop_token.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <typeinfo>
#include <utility>

namespace hookline {

/// Lets threads stop together, and carries the first error of any of them to the one that joins.
class coordinator {
 public:
  static constexpr seconds default_grace_period{120};

  coordinator();
  /// Makes a coordinator whose `closing_token` waits for `close_queues`, unless an error comes first. A session's does,
  /// so that a stop never cuts a step short.
  struct closes_later {};
  explicit coordinator(closes_later /*tag*/);
  coordinator(const coordinator&) = delete;

  /// Stops and joins the threads. An error that nobody has collected is logged.
  ~coordinator();

  /// Asks every thread to stop. The first error is kept, whenever it comes; end_of_input is not an error.
  /// After `join` nobody is left to hear of an error, so it is thrown back.
  void request_stop(const std::exception_ptr& cause = {});

  /// Asks every thread to stop, on account of this error. One that is being handled keeps its own type, whatever
  /// type it was caught as.
  template <std::derived_from<std::exception> Error>
  void request_stop(const Error& cause) {
    request_stop(whole_error(cause, typeid(cause) == typeid(Error) ? std::make_exception_ptr(cause) : nullptr));
  }

  /// Whether a stop has been requested.
  [[nodiscard]] bool should_stop() const noexcept;

  /// Says when a stop is requested.
  [[nodiscard]] hookline::stop_token stop_token() const noexcept;

  /// Says when queues are to close, which may be later than the stop.
  [[nodiscard]] hookline::stop_token closing_token() const noexcept;

  /// Has the closing token say that queues are to close.
  void close_queues() noexcept;

  /// Requests a stop and closes the queues.
  void shut_down();

  /// Returns whether a stop was requested within the timeout.
  bool wait_for_stop(seconds timeout = forever) const;

  /// Calls `work`, and turns what it throws into a stop request.
  template <std::invocable Work>
  void stop_on_exception(Work&& work) {
    try {
      std::forward<Work>(work)();
    } catch (...) {
      request_stop(std::current_exception());
    }
  }

  /// The first error that was reported, or null.
  [[nodiscard]] std::exception_ptr requested_exception() const;

  /// Throws the first error that was reported, if there is one.
  void raise_requested_exception() const;

  /// Makes the coordinator as new. Call it after `join`.
  void clear_stop();

  /// Runs `body()` or `body(stop_token)` on a new thread. What it throws becomes a stop request.
  template <class Body>
    requires std::invocable<Body&> || std::invocable<Body&, hookline::stop_token>
  void start_thread(std::string name, Body body) {
    launch(std::move(name), [held = std::make_shared<Body>(std::move(body)), token = stop_token()] {
      if constexpr (std::invocable<Body&, hookline::stop_token>) {
        (*held)(token);
      } else {
        (*held)();
      }
    });
  }

  /// Takes over a std::thread or a std::jthread, for `join` to wait for. A jthread's own token gets the stop.
  template <class Thread>
    requires std::same_as<Thread, std::thread> || detail::is_jthread<Thread>
  void register_thread(std::string name, Thread thread) {
    start_thread(std::move(name), [adopted = std::move(thread)](const hookline::stop_token& token) mutable {
      const stop_callback pass_on{token, [own_stop = stop_source_of(adopted)]() mutable { own_stop.request_stop(); }};
      adopted.join();
    });
  }

  /// Calls `body` on a new thread until the stop: at once and then at a fixed rate, catching up if late.
  void loop(std::string name, seconds interval, std::function<void()> body);

  /// Waits until the threads end, and for at most the grace period once a stop is requested. Then throws the first
  /// error, or else one that names the threads still alive. Those are let go, and only logged if `ignore_live_threads`.
  void join(seconds grace_period = default_grace_period, bool ignore_live_threads = false);

 private:
  struct shared_state;

  /// The exception in hand if it is this one, or else a copy that is not sliced, or else an error with its message.
  [[nodiscard]] static std::exception_ptr whole_error(const std::exception& cause, std::exception_ptr copy);

  /// A plain thread has none, and gets one that nobody listens to.
  template <class Thread>
  [[nodiscard]] static stop_source stop_source_of([[maybe_unused]] Thread& thread) {
    if constexpr (detail::is_jthread<Thread>) {
      return thread.get_stop_source();
    } else {
      return {};
    }
  }

  void launch(std::string name, std::function<void()> body);

  std::shared_ptr<shared_state> shared_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/coordinator.ipp>
#endif
