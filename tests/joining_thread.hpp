#pragma once

#include <functional>
#include <thread>
#include <utility>

/// A thread that its destructor joins, for the standard libraries that lack std::jthread.
class joining_thread {
 public:
  explicit joining_thread(std::function<void()> body) : thread_{std::move(body)} {}
  joining_thread(joining_thread&&) = default;
  ~joining_thread() {
    if (thread_.joinable()) thread_.join();
  }

 private:
  std::thread thread_;
};
