#pragma once

#include <hookline/summary/event_queue.hpp>
#include <hookline/summary/queue_registry.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

template <class T>
concept sink_provider =
    std::invocable<T&> && std::convertible_to<std::invoke_result_t<T&>, std::shared_ptr<event_sink>>;

/// The writer policy for TensorBoard. It creates no directory, file or thread until the first write or flush().
///
/// Events are written in the background, so a failure is thrown by a later call. The events that were being written are
/// lost, and later ones go to a new file.
class event_file_writer : public summary_kinds<event_file_writer> {
 public:
  /// Switched off: it writes nothing, and computes no value.
  event_file_writer() = default;

  /// An empty path switches it off. All the writers of a directory in this process share one file.
  explicit event_file_writer(const std::filesystem::path& directory, const writer_options& options = {}) {
    if (directory.empty()) return;
    *this = event_file_writer{std::make_shared<event_file_sink>(directory, options.filename_suffix), options};
  }

  explicit event_file_writer(std::shared_ptr<event_sink> sink, const writer_options& options = {})
      : state_{make_state(options)} {
    if (!sink) detail::fail("an event_file_writer was given a null sink");
    state_->sink = std::move(sink);
  }

  /// The provider is asked at each use and never here, so events follow whichever sink is current.
  template <sink_provider Provider>
  explicit event_file_writer(Provider provider, const writer_options& options = {}) : state_{make_state(options)} {
    state_->provider = std::move(provider);
  }

  [[nodiscard]] bool is_on() const noexcept { return state_ != nullptr; }

  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    if (auto* queue = shortcut()) [[likely]]
      return queue->add_scalar(tag, value, step, wall_time);
    if (state_) add_event(detail::scalar_event(tag, value), step, wall_time);
  }
  void add_event(const encoded_event& added, std::int64_t step, double wall_time) {
    if (auto* queue = shortcut()) return queue->add_event(added, step, wall_time);
    if (!state_) return;
    const auto lock = state_->lock();
    state_->open().add_event(added, step, wall_time);
  }

  /// Abandons what the run holds for this step and later ones. The START record goes out before the directory's next
  /// event, whichever writer gives it.
  void start_at(std::int64_t step) {
    if (!state_) return;
    const auto lock = state_->lock();
    state_->find_queue();
    state_->start_ticket = state_->queue->start_at(step);
  }

  /// Hands everything to the operating system, where other processes can read it. Does nothing once closed.
  void flush() {
    if (!state_) return;
    const auto lock = state_->lock();
    if (!state_->is_closed) state_->open().flush(false);
  }

  /// Flushes and waits for the disk, unless the file has not been created.
  void sync() {
    if (!state_) return;
    auto lock = state_->lock();
    const auto shared = state_->queue;
    lock.unlock();
    if (shared) shared->flush(true);
  }

  /// Flushes. Writing to a closed writer is an error.
  void close() {
    if (!state_ || state_->is_inherited()) return;
    const auto lock = state_->lock();
    state_->is_closed = true;
    state_->release();
  }

  /// Undoes close(). A new file comes with the next use.
  void reopen() {
    if (!state_) return;
    const auto lock = state_->lock();
    state_->is_closed = false;
  }

  [[nodiscard]] std::filesystem::path directory() const {
    if (!state_) return {};
    const auto lock = state_->lock();
    return state_->current_sink()->directory();
  }

  /// The events of this writer's directory or sink that a failure has cost.
  [[nodiscard]] std::int64_t dropped_events() const {
    if (!state_) return 0;
    const auto lock = state_->lock();
    return state_->queue ? state_->queue->dropped_events() : 0;
  }

 private:
  struct state {
    /// Set while writes need nothing from the rest. Only a provider ever replaces `queue`, so it never dangles.
    std::atomic<detail::event_queue*> shortcut = nullptr;
    std::atomic<detail::queue_registry*> registry = nullptr;
    std::mutex mutex;
    writer_options options;
    std::function<std::shared_ptr<event_sink>()> provider;
    std::shared_ptr<event_sink> sink;
    std::shared_ptr<detail::event_queue> queue;
    bool is_open = false;
    bool is_closed = false;
    std::uint64_t start_ticket = 0;

    /// Whether this is a forked child's copy of a writer that the parent had used.
    [[nodiscard]] bool is_inherited() const noexcept {
      const auto* used_with = registry.load(std::memory_order_acquire);
      return used_with != nullptr && used_with != detail::current_registry;
    }

    [[nodiscard]] std::unique_lock<std::mutex> lock() {
      if (is_inherited()) detail::fail("a forked process cannot use its parent's summary writer: give it its own");
      return std::unique_lock{mutex};
    }

    [[nodiscard]] std::shared_ptr<event_sink> current_sink() const {
      auto current = provider ? provider() : sink;
      if (!current) detail::fail("an event_file_writer's provider returned no sink");
      return current;
    }

    void find_queue() {
      auto current = current_sink();
      if (queue && current == sink) return;
      registry = detail::the_queue_registry();
      auto found = registry.load()->queue_of(*current);
      if (found != queue) release();
      sink = std::move(current);
      queue = std::move(found);
    }

    detail::event_queue& open() {
      if (is_closed) detail::fail("this summary writer is closed: call reopen() before writing to it");
      find_queue();
      if (!is_open) queue->open(sink, options);
      is_open = true;
      if (!provider) shortcut = queue.get();
      return *queue;
    }

    void release() {
      shortcut = nullptr;
      if (start_ticket != 0) queue->cancel_start(std::exchange(start_ticket, 0));
      if (std::exchange(is_open, false)) queue->release();
    }
  };

  struct closer {
    void operator()(state* closing) const noexcept {
      if (closing->is_inherited()) return;  // Its events and its thread are the parent's.
      try {
        closing->release();
      } catch (...) {
        detail::log_error("summaries were lost: {}", detail::message_of(std::current_exception()));
      }
      delete closing;
    }
  };

  [[nodiscard]] static std::unique_ptr<state, closer> make_state(const writer_options& options) {
    if (options.max_queue <= 0) detail::fail("max_queue must be positive, and is {}", options.max_queue);
    if (const auto period = options.flush_period.count(); !is_finite(period) || period <= 0) {
      detail::fail("flush_period must be positive and finite, and is {} s", period);
    }
    std::unique_ptr<state, closer> made{new state};
    made->options = options;
    return made;
  }

  [[nodiscard]] detail::event_queue* shortcut() const noexcept {
    return !state_ || state_->is_inherited() ? nullptr : state_->shortcut.load(std::memory_order_acquire);
  }

  std::unique_ptr<state, closer> state_;
};

}  // namespace hookline
