#pragma once

#include <hookline/support/count.hpp>
#include <hookline/support/error.hpp>

#include <concepts>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

namespace hookline {

/// A first-in, first-out queue between threads.
template <std::move_constructible T>
class bounded_queue {
 public:
  explicit bounded_queue(count capacity)
      : capacity_{static_cast<std::size_t>(capacity.at_least(1, "a queue's capacity"))} {}

  /// Waits for room. Returns false, and drops the item, if the queue is closed.
  bool push(T item) {
    std::unique_lock lock{mutex_};
    has_room_.wait(lock, [this] { return closed_ || items_.size() < capacity_; });
    if (closed_) return false;
    items_.push_back(std::move(item));
    has_item_.notify_one();
    return true;
  }

  /// Waits for an item. A closed queue gives what it holds, and then throws the error that closed it, or end_of_input.
  [[nodiscard]] T pop() {
    std::unique_lock lock{mutex_};
    has_item_.wait(lock, [this] { return closed_ || !items_.empty(); });
    if (items_.empty()) std::rethrow_exception(cause_ ? cause_ : std::make_exception_ptr(end_of_input{}));
    T item = std::move(items_.front());
    items_.pop_front();
    has_room_.notify_one();
    return item;
  }

  /// Wakes every thread that waits.
  void close(const std::exception_ptr& cause = {}) {
    const std::lock_guard lock{mutex_};
    closed_ = true;
    if (!cause_) cause_ = cause;
    has_room_.notify_all();
    has_item_.notify_all();
  }

  /// Makes a closed queue empty and open. It leaves an open one as it is.
  void reopen() {
    const std::lock_guard lock{mutex_};
    if (!std::exchange(closed_, false)) return;
    items_.clear();
    cause_ = nullptr;
  }

  /// Whether `close` has been called, and `reopen` has not since.
  [[nodiscard]] bool is_closed() const {
    const std::lock_guard lock{mutex_};
    return closed_;
  }

  /// The number of items that wait.
  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock{mutex_};
    return items_.size();
  }

 private:
  std::size_t capacity_;
  mutable std::mutex mutex_;
  // They are notified with the mutex held. MinGW's can hang otherwise.
  std::condition_variable has_room_;
  std::condition_variable has_item_;
  std::deque<T> items_;
  bool closed_ = false;
  std::exception_ptr cause_;
};

}  // namespace hookline
