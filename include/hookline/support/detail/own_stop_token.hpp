#pragma once

// As much of <stop_token> as a coordinator and its threads need, with the standard's contracts.

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace hookline::detail::own {

/// What a source shares with its tokens.
class stop_state {
 public:
  using callback = std::function<void()>;

  [[nodiscard]] bool is_requested() const noexcept { return is_requested_; }

  /// The first call runs the callbacks, with no lock held, and returns true.
  bool request() noexcept {
    std::unique_lock lock{mutex_};
    if (is_requested_.exchange(true)) return false;
    requester_ = std::this_thread::get_id();
    while (!waiting_.empty()) {
      const auto* const next = running_ = waiting_.back();
      waiting_.pop_back();
      lock.unlock();
      (*next)();
      lock.lock();
      running_ = nullptr;
      returned_.notify_all();
    }
    return true;
  }

  /// Returns false, and adds nothing, if the stop has been requested already.
  [[nodiscard]] bool add(const callback& added) {
    const std::lock_guard lock{mutex_};
    if (!is_requested_) waiting_.push_back(&added);
    return !is_requested_;
  }

  /// Waits if another thread is running this callback.
  void remove(const callback& removed) {
    std::unique_lock lock{mutex_};
    waiting_.remove(&removed);
    if (requester_ != std::this_thread::get_id()) returned_.wait(lock, [&] { return running_ != &removed; });
  }

 private:
  std::atomic<bool> is_requested_ = false;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<const callback*> waiting_;
  const callback* running_ = nullptr;
  std::thread::id requester_;
};

class stop_token {
 public:
  [[nodiscard]] bool stop_requested() const noexcept { return state_ && state_->is_requested(); }

 private:
  friend class stop_source;
  template <class Callback>
  friend class stop_callback;

  std::shared_ptr<stop_state> state_;
};

class stop_source {
 public:
  stop_source() { token_.state_ = std::make_shared<stop_state>(); }

  [[nodiscard]] stop_token get_token() const noexcept { return token_; }
  [[nodiscard]] bool stop_requested() const noexcept { return token_.stop_requested(); }
  bool request_stop() noexcept { return token_.state_ && token_.state_->request(); }  // NOLINT(*-function-const)

 private:
  stop_token token_;
};

template <class Callback>
class stop_callback {
 public:
  stop_callback(const stop_token& token, Callback callback) : state_{token.state_}, callback_{std::move(callback)} {
    if (state_ && !state_->add(call_)) call_();
  }
  stop_callback(const stop_callback&) = delete;
  ~stop_callback() {
    if (state_) state_->remove(call_);
  }

 private:
  std::shared_ptr<stop_state> state_;
  Callback callback_;
  stop_state::callback call_ = [this] { std::move(callback_)(); };
};

}  // namespace hookline::detail::own
