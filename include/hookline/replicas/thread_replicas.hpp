#pragma once

#include <hookline/replicas/replica_group.hpp>
#include <hookline/replicas/transport.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// The messages that wait for one rank on one channel. They stay in their senders' memory, and are copied once.
struct alignas(64) mailbox {
  struct letter {
    int from;
    message_end* message;
  };

  std::mutex mutex;
  std::vector<letter> letters;
  std::atomic<bool> has_letters = false;
};

template <class IfUsed = void>
class thread_transport final : public transport {
 public:
  thread_transport(std::span<mailbox> mailboxes, int rank) : mailboxes_{mailboxes}, rank_{rank} {}

  void start(message_end& message) override {
    if (!message.is_outgoing) return;
    auto& box = mailbox_of(message.peer, message.lane);
    const std::lock_guard lock{box.mutex};
    box.letters.push_back({rank_, &message});
    box.has_letters = true;
  }

  void advance(message_end& message) override {
    auto& box = mailbox_of(rank_, message.lane);
    if (message.is_outgoing || !box.has_letters) return;
    const std::lock_guard lock{box.mutex};
    const auto found = std::find_if(box.letters.begin(), box.letters.end(),
                                    [&](const mailbox::letter& letter) { return letter.from == message.peer; });
    if (found == box.letters.end()) return;
    auto& sent = *found->message;
    if (sent.size > message.size) fail("rank {} sent {} bytes, and {} fit", message.peer, sent.size, message.size);
    std::copy_n(sent.data, message.size = sent.size, message.data);
    box.letters.erase(found);
    box.has_letters = !box.letters.empty();
    message.is_done = sent.is_done = true;
  }

  void cancel(message_end& message) noexcept override {
    auto& box = mailbox_of(message.peer, message.lane);
    const std::lock_guard lock{box.mutex};
    std::erase_if(box.letters, [&](const mailbox::letter& letter) { return letter.message == &message; });
    box.has_letters = !box.letters.empty();
  }

  [[nodiscard]] std::optional<arrival> peek(channel lane) override {
    auto& box = mailbox_of(rank_, lane);
    if (!box.has_letters) return std::nullopt;
    const std::lock_guard lock{box.mutex};
    if (box.letters.empty()) return std::nullopt;
    return arrival{box.letters.front().from, box.letters.front().message->size};
  }

 private:
  [[nodiscard]] mailbox& mailbox_of(int rank, channel lane) const noexcept {
    return mailboxes_[(rank * channel_count) + static_cast<std::size_t>(lane)];
  }

  std::span<mailbox> mailboxes_;
  int rank_;
};

}  // namespace detail

/// Replicas that are threads of this process.
class thread_replicas {
 public:
  static constexpr int most = 4096;

  explicit thread_replicas(count replicas) : size_{static_cast<int>(replicas.at_least(1, "the number of replicas"))} {
    if (replicas > most)
      detail::fail("{} replicas are too many threads: the limit is {}", std::int64_t{replicas}, most);
  }

  /// Calls `body(group)` for each replica, the chief's on this thread, and waits for all of them. Returns the chief's
  /// result. If any throw, it throws the error that caused the others.
  template <std::invocable<replica_group&> Body>
  auto run(const Body& body) const {
    using result = std::invoke_result_t<const Body&, replica_group&>;
    if constexpr (std::is_void_v<result>) {
      run_all([&](replica_group& group) { body(group); });
    } else {
      std::optional<result> chiefs;
      run_all([&](replica_group& group) {
        auto own = body(group);
        if (group.is_chief()) chiefs.emplace(std::move(own));
      });
      return *std::move(chiefs);
    }
  }

 private:
  template <class IfUsed = void>
  void run_all(detail::function_ref<void(replica_group&)> body) const {
    std::vector<detail::mailbox> mailboxes(size_ * detail::channel_count);
    std::list<replica_group> groups;
    for (int rank = 0; rank < size_; ++rank) {
      groups.emplace_back(std::make_unique<detail::thread_transport<>>(mailboxes, rank), rank, size_);
    }
    std::vector<std::exception_ptr> errors(size_);
    const auto attempt = [&](replica_group& group, detail::function_ref<void()> work) {
      try {
        work();
      } catch (...) {
        errors[group.rank()] = std::current_exception();
      }
    };
    std::atomic<bool> has_logged = false;
    const auto live = [&](replica_group& group) {
      attempt(group, [&] { body(group); });
      // A thread that has stalled cannot be killed, and holds up the join. So the reason is given now.
      if (errors[group.rank()] && group.council().is_broken() && !has_logged.exchange(true)) {
        detail::log_error("{}", detail::message_of(errors[group.rank()]));
      }
      group.council().announce_departure();
    };

    std::vector<std::thread> threads;
    for (auto& group : groups) {
      if (group.is_chief()) continue;
      attempt(group, [&] { threads.push_back(detail::new_thread("replica", [&] { live(group); })); });
      if (std::ssize(threads) < group.rank()) {
        group.council().announce_departure();
        break;
      }
    }
    live(groups.front());
    for (auto& thread : threads) thread.join();
    throw_cause(errors);
  }

  static void throw_cause(const std::vector<std::exception_ptr>& errors) {
    for (const auto& thrown : errors) {
      if (thrown && !detail::holds<replica_error>(thrown)) std::rethrow_exception(thrown);
    }
    for (const auto& thrown : errors) {
      if (thrown) std::rethrow_exception(thrown);
    }
  }

  int size_;
};

}  // namespace hookline
