#pragma once

#include <hookline/session/coordinator.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/stop_token.hpp>

#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace hookline {

/// Outlives the coordinator for as long as a thread that was let go still runs.
struct coordinator::shared_state {
  struct member_thread {
    std::string name;
    std::thread thread{};
    bool ended = false;
  };

  std::mutex mutex;
  std::condition_variable changed;
  stop_source stop;
  stop_source closing;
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

  void report_from_thread(const std::string& name) {
    try {
      request_stop(std::current_exception());
    } catch (...) {
      detail::log_error("thread '{}' failed after the join: {}", name, detail::message_of(std::current_exception()));
    }
  }

  bool wait_for_stop(seconds deadline) {
    std::unique_lock lock{mutex};
    return detail::wait_until(changed, lock, deadline, [this] { return stop.stop_requested(); });
  }
};

HOOKLINE_INLINE coordinator::coordinator() : shared_{std::make_shared<shared_state>()} {}

HOOKLINE_INLINE coordinator::coordinator(closes_later /*tag*/) : coordinator{} { shared_->closes_with_stop = false; }

HOOKLINE_INLINE coordinator::~coordinator() {
  try {
    shut_down();
    if (!shared_->joined) join();
  } catch (...) {
    detail::log_error("{}", detail::message_of(std::current_exception()));
  }
}

HOOKLINE_INLINE void coordinator::request_stop(const std::exception_ptr& cause) { shared_->request_stop(cause); }

HOOKLINE_INLINE bool coordinator::should_stop() const noexcept { return shared_->stop.stop_requested(); }

HOOKLINE_INLINE hookline::stop_token coordinator::stop_token() const noexcept { return shared_->stop.get_token(); }

HOOKLINE_INLINE hookline::stop_token coordinator::closing_token() const noexcept {
  return shared_->closing.get_token();
}

HOOKLINE_INLINE void coordinator::close_queues() noexcept { shared_->closing.request_stop(); }

HOOKLINE_INLINE void coordinator::shut_down() {
  request_stop();
  close_queues();
}

HOOKLINE_INLINE bool coordinator::wait_for_stop(seconds timeout) const {
  return shared_->wait_for_stop(detail::steady_now() + timeout);
}

HOOKLINE_INLINE std::exception_ptr coordinator::requested_exception() const {
  const std::lock_guard lock{shared_->mutex};
  return shared_->first_error;
}

HOOKLINE_INLINE void coordinator::raise_requested_exception() const {
  if (const auto cause = requested_exception()) std::rethrow_exception(cause);
}

HOOKLINE_INLINE void coordinator::clear_stop() {
  const bool closes_with_stop = shared_->closes_with_stop;
  shared_ = std::make_shared<shared_state>();
  shared_->closes_with_stop = closes_with_stop;
}

HOOKLINE_INLINE void coordinator::loop(std::string name, seconds interval, std::function<void()> body) {
  launch(std::move(name), [shared = shared_, interval, repeated = std::move(body)] {
    for (auto next = detail::steady_now(); !shared->wait_for_stop(next); next += interval) repeated();
  });
}

HOOKLINE_INLINE void coordinator::join(seconds grace_period, bool ignore_live_threads) {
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
  const auto complaint = fmt::format("threads still alive {} s after the stop: {}", grace_period.count(), alive);
  if (!ignore_live_threads && !requested_exception()) throw error{complaint};
  detail::log_warning("{}", complaint);
  raise_requested_exception();
}

HOOKLINE_INLINE void coordinator::launch(std::string name, std::function<void()> body) {
  const std::lock_guard lock{shared_->mutex};
  auto& member = shared_->threads.emplace_back(shared_state::member_thread{std::move(name)});
  member.thread = detail::new_thread(member.name, [shared = shared_, &member, work = std::move(body)]() mutable {
    try {
      std::exchange(work, nullptr)();  // What it captured is gone before the thread counts as ended.
    } catch (...) {
      shared->report_from_thread(member.name);
    }
    const std::lock_guard ending{shared->mutex};
    member.ended = true;
    --shared->running;
    shared->changed.notify_all();
  });
  ++shared_->running;
  shared_->joined = false;
}

HOOKLINE_INLINE std::exception_ptr coordinator::whole_error(const std::exception& cause, std::exception_ptr copy) {
  try {
    if (std::current_exception()) throw;
  } catch (const std::exception& in_hand) {
    if (&in_hand == &cause) return std::current_exception();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is some other exception.
  }
  return copy ? std::move(copy) : std::make_exception_ptr(error{cause.what()});
}

}  // namespace hookline
