#pragma once

#include <hookline/support/thread.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace hookline {

/// Any std::chrono duration converts to this.
using seconds = std::chrono::duration<double>;

/// Later than any run ends. It is finite, since -ffast-math assumes that nothing is infinite.
inline constexpr seconds forever{1e18};

/// Calls a function, from any thread, once its clock reaches a time. Its destructor waits for a call in progress.
class alarm {
 public:
  virtual ~alarm() = default;

  /// Replaces the time set before. `forever` switches the alarm off.
  virtual void set(seconds when) = 0;
};

/// All that a session knows of time, so that a test can supply its own.
class clock {
 public:
  virtual ~clock() = default;

  /// Time since some fixed moment. It never goes back.
  [[nodiscard]] virtual seconds now() const = 0;
  /// Time since 1970.
  [[nodiscard]] virtual seconds wall_time() const = 0;
  virtual void sleep_for(seconds length) = 0;
  [[nodiscard]] virtual std::unique_ptr<alarm> make_alarm(std::function<void()> ring) = 0;
};

namespace detail {

[[nodiscard]] inline seconds steady_now() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

/// Waits until `done()`, or until steady_now() reaches the deadline, however far off. Returns `done()`.
template <class Predicate>
bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, seconds deadline,
                Predicate done) {
  constexpr seconds longest_wait{86'400};
  for (auto left = deadline - steady_now(); !done() && left.count() > 0; left = deadline - steady_now()) {
    changed.wait_for(lock, std::chrono::ceil<std::chrono::nanoseconds>(std::min(left, longest_wait)));
  }
  return done();
}

/// Has no thread until it is first set.
class thread_alarm final : public alarm {
 public:
  explicit thread_alarm(std::function<void()> ring) : ring_{std::move(ring)} {}
  thread_alarm(const thread_alarm&) = delete;
  ~thread_alarm() override {
    {
      const std::lock_guard lock{mutex_};
      closing_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  void set(seconds when) override {
    const std::lock_guard lock{mutex_};
    // A later time wakes nobody: the thread finds it when the earlier one comes.
    if (when >= std::exchange(when_, when)) return;
    if (!thread_.joinable()) thread_ = new_thread("alarm", [this] { keep_watch(); });
    changed_.notify_one();
  }

 private:
  void keep_watch() {
    std::unique_lock lock{mutex_};
    while (!closing_) {
      const auto awaited = when_;
      wait_until(changed_, lock, awaited, [&] { return closing_ || when_ < awaited; });
      if (closing_ || steady_now() < when_) continue;
      when_ = forever;
      lock.unlock();
      ring_();
      lock.lock();
    }
  }

  std::function<void()> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  seconds when_ = forever;
  bool closing_ = false;
  std::thread thread_;
};

class machine_clock final : public clock {
 public:
  [[nodiscard]] seconds now() const override { return steady_now(); }
  [[nodiscard]] seconds wall_time() const override { return std::chrono::system_clock::now().time_since_epoch(); }
  void sleep_for(seconds length) override { std::this_thread::sleep_for(length); }
  [[nodiscard]] std::unique_ptr<alarm> make_alarm(std::function<void()> ring) override {
    return std::unique_ptr<alarm>{new thread_alarm{std::move(ring)}};
  }
};

}  // namespace detail

[[nodiscard]] inline clock& real_clock() {
  static detail::machine_clock instance;
  return instance;
}

}  // namespace hookline
