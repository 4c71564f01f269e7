#pragma once

#include <hookline/replicas/detail/transport.hpp>
#include <hookline/support/error.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace hookline::detail {

/// The messages that wait for one rank on one channel. They stay in their senders' memory, and are copied once.
struct alignas(64) message_queue {
  struct entry {
    int from;
    message_end* message;
  };

  std::mutex mutex;
  std::vector<entry> pending;
  std::atomic<bool> has_pending = false;
};

/// Messages between the threads of one process.
class thread_transport final : public transport {
 public:
  thread_transport(std::span<message_queue> queues, int rank) : queues_{queues}, rank_{rank} {}

  void start(message_end& message) override {
    if (!message.is_outgoing) return;
    auto& queue = queue_of(message.peer, message.tag);
    const std::lock_guard lock{queue.mutex};
    queue.pending.push_back({rank_, &message});
    queue.has_pending = true;
  }

  void advance(message_end& message) override {
    auto& queue = queue_of(rank_, message.tag);
    if (message.is_outgoing || !queue.has_pending) return;
    const std::lock_guard lock{queue.mutex};
    const auto found = std::find_if(queue.pending.begin(), queue.pending.end(),
                                    [&](const message_queue::entry& one) { return one.from == message.peer; });
    if (found == queue.pending.end()) return;
    auto& sent = *found->message;
    if (sent.size > message.size) fail("rank {} sent {} bytes, and {} fit", message.peer, sent.size, message.size);
    std::copy_n(sent.data, message.size = sent.size, message.data);
    queue.pending.erase(found);
    queue.has_pending = !queue.pending.empty();
    message.is_done = sent.is_done = true;
  }

  void cancel(message_end& message) noexcept override {
    auto& queue = queue_of(message.peer, message.tag);
    const std::lock_guard lock{queue.mutex};
    std::erase_if(queue.pending, [&](const message_queue::entry& one) { return one.message == &message; });
    queue.has_pending = !queue.pending.empty();
  }

  [[nodiscard]] std::optional<message_status> probe(channel tag) override {
    auto& queue = queue_of(rank_, tag);
    if (!queue.has_pending) return std::nullopt;
    const std::lock_guard lock{queue.mutex};
    if (queue.pending.empty()) return std::nullopt;
    return message_status{queue.pending.front().from, queue.pending.front().message->size};
  }

 private:
  [[nodiscard]] message_queue& queue_of(int rank, channel tag) const noexcept {
    return queues_[(static_cast<std::size_t>(rank) * channel_count) + static_cast<std::size_t>(tag)];
  }

  std::span<message_queue> queues_;
  int rank_;
};

}  // namespace hookline::detail
