#pragma once

#include <hookline/summary/detail/event_queue.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/support/os/process.hpp>

#include <cstdlib>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <vector>

namespace hookline::detail {

/// Gives all the writers of a directory, or of a sink without one, the same queue.
class queue_registry {
 public:
  explicit queue_registry(const queue_registry* inherited = nullptr) noexcept : inherited_{inherited} {
    static_cast<void>(inherited_);  // g++ 11 refuses [[maybe_unused]] on a member.
  }

  [[nodiscard]] std::shared_ptr<event_queue> queue_of(const event_sink& sink) {
    const auto key = key_of(sink);
    const std::lock_guard lock{mutex_};
    std::erase_if(entries_, [](const entry& each) { return each.queue.expired(); });
    for (const auto& each : entries_) {
      if (auto queue = each.queue.lock(); queue && each.key == key) return queue;
    }
    auto queue = std::make_shared<event_queue>();
    entries_.push_back({key, queue});
    return queue;
  }

  void flush_all() noexcept {
    const std::lock_guard lock{mutex_};
    for (const auto& each : entries_) {
      try {
        if (const auto queue = each.queue.lock()) queue->flush_at_exit();
      } catch (...) {
        log_error("summaries were lost at exit: {}", message_of(std::current_exception()));
      }
    }
  }

 private:
  struct entry {
    std::string key;
    std::weak_ptr<event_queue> queue;
  };

  [[nodiscard]] static std::string key_of(const event_sink& sink) {
    const auto path = sink.destination();
    if (path.empty()) return fmt::format("{}", static_cast<const void*>(&sink));
    return path_text(real_path(path) / "");
  }

  const queue_registry* inherited_;  // Kept within reach, so that no tool takes it for a leak.
  std::mutex mutex_;
  std::vector<entry> entries_;
};

/// A forked child gets a new one. The queues that it inherits have no thread, and their locks may be held for ever.
HOOKLINE_PROCESS_WIDE inline constinit queue_registry* current_registry = nullptr;

HOOKLINE_PROCESS_WIDE inline queue_registry* the_queue_registry() {
  [[maybe_unused]] static const bool is_set_up = [] {
    current_registry = new queue_registry;
    on_fork(nullptr, nullptr, [] { current_registry = new queue_registry{current_registry}; });
    return std::atexit([] { current_registry->flush_all(); }) == 0;  // std::exit destroys no local writer.
  }();
  return current_registry;
}

}  // namespace hookline::detail
