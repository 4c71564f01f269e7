#pragma once

#include <hookline/support/clock.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace hookline {

namespace detail {

/// Has no thread until it is first set.
class thread_alarm final : public alarm {
 public:
  explicit thread_alarm(std::function<void()> ring) : ring_{std::move(ring)} {}
  thread_alarm(const thread_alarm&) = delete;
  ~thread_alarm() override {
    {
      const std::lock_guard lock{mutex_};
      closing_ = true;
      changed_.notify_one();
    }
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

HOOKLINE_INLINE clock& real_clock() {
  static detail::machine_clock instance;
  return instance;
}

}  // namespace hookline
