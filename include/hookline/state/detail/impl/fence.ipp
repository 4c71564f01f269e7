#pragma once

#include <hookline/state/detail/fence.hpp>
#include <hookline/support/os/process.hpp>

#include <atomic>
#include <functional>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE fence::fence(state_source member) noexcept : member_{member} {}

HOOKLINE_INLINE fence::~fence() = default;

HOOKLINE_INLINE void fence::close(std::function<void()> work) noexcept {
  open();
  work_ = std::move(work);
  process_ = process_id();
  is_closed_.store(true, std::memory_order_release);
}

HOOKLINE_INLINE void fence::do_work() noexcept {
  if (process_id() == process_) work_();  // A forked child has its own memory, and none of the threads to wait for.
  is_closed_.store(false, std::memory_order_release);
}

}  // namespace hookline::detail
