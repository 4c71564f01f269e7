#pragma once

#include <hookline/state/detail/state_source.hpp>

#include <atomic>
#include <cstdint>
#include <functional>

namespace hookline::detail {

/// Stands between a member and whoever would change it. A save closes it, and leaves work that must be done first.
class fence {
 public:
  /// `member` is what it guards.
  explicit fence(state_source member) noexcept;
  fence(const fence&) = delete;
  ~fence();

  /// Does that work, if there is any. Several threads may call it at once.
  void open() noexcept {
    if (is_closed_.load(std::memory_order_acquire)) [[unlikely]] {
      do_work();
    }
  }

  /// `work` must not throw, and must be safe to call again and on several threads. Any earlier work is done first.
  void close(std::function<void()> work) noexcept;

  [[nodiscard]] state_source member() const noexcept { return member_; }

 private:
  void do_work() noexcept;

  state_source member_;
  std::atomic<bool> is_closed_ = false;
  std::function<void()> work_;
  std::int64_t process_ = 0;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/fence.ipp>
#endif
