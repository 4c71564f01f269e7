#pragma once

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/thread_transport.hpp>
#include <hookline/replicas/thread_replicas.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <iterator>
#include <list>
#include <memory>
#include <thread>
#include <vector>

namespace hookline {

HOOKLINE_INLINE thread_replicas::thread_replicas(count replicas)
    : size_{static_cast<int>(replicas.at_least(1, "the number of replicas"))} {
  if (replicas > most) detail::fail("{} replicas are too many threads: the limit is {}", std::int64_t{replicas}, most);
}

HOOKLINE_INLINE void thread_replicas::run_all(detail::function_ref<void(replica_group&)> body) const {
  std::vector<detail::message_queue> queues(static_cast<std::size_t>(size_) * detail::channel_count);
  std::list<replica_group> groups;
  for (int rank = 0; rank < size_; ++rank) {
    groups.emplace_back(std::make_unique<detail::thread_transport>(queues, rank), rank, size_);
  }
  std::vector<std::exception_ptr> errors(static_cast<std::size_t>(size_));
  const auto error_of = [&](const replica_group& group) -> auto& {
    return errors[static_cast<std::size_t>(group.rank())];
  };
  const auto attempt = [&](replica_group& group, detail::function_ref<void()> work) {
    try {
      work();
    } catch (...) {
      error_of(group) = std::current_exception();
    }
  };
  std::atomic<bool> has_logged = false;
  const auto live = [&](replica_group& group) {
    attempt(group, [&] { body(group); });
    // A thread that has stalled cannot be killed, and holds up the join. So the reason is given now.
    if (error_of(group) && group.communicator().is_broken() && !has_logged.exchange(true)) {
      detail::log_error("{}", detail::message_of(error_of(group)));
    }
    group.communicator().announce_departure();
  };

  std::vector<std::thread> threads;
  for (auto& group : groups) {
    if (group.is_chief()) continue;
    attempt(group, [&] { threads.push_back(detail::new_thread("replica", [&] { live(group); })); });
    if (std::ssize(threads) < group.rank()) {
      group.communicator().announce_departure();
      break;
    }
  }
  live(groups.front());
  for (auto& thread : threads) thread.join();
  throw_cause(errors);
}

HOOKLINE_INLINE void thread_replicas::throw_cause(const std::vector<std::exception_ptr>& errors) {
  for (const auto& thrown : errors) {
    if (thrown && !detail::holds<replica_error>(thrown)) std::rethrow_exception(thrown);
  }
  for (const auto& thrown : errors) {
    if (thrown) std::rethrow_exception(thrown);
  }
}

}  // namespace hookline
