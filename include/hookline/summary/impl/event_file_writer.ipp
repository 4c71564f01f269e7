#pragma once

#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_queue.hpp>
#include <hookline/summary/detail/queue_registry.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

namespace hookline {

struct event_file_writer::state {
  explicit state(writer_options given) : options{std::move(given)} {
    if (options.max_queue <= 0) detail::fail("max_queue must be positive, and is {}", options.max_queue);
    if (const auto period = options.flush_period.count(); !is_finite(period) || period <= 0) {
      detail::fail("flush_period must be positive and finite, and is {} s", period);
    }
    if (options.max_held_bytes < 0)
      detail::fail("max_held_bytes cannot be negative, and is {}", options.max_held_bytes);
    if (const auto stall = options.max_stall.count(); !is_finite(stall) || stall <= 0) {
      detail::fail("max_stall must be positive and finite, and is {} s", stall);
    }
    for (const auto limit : {options.give_up_after.count(), options.give_up_at_close.count()}) {
      if (!is_finite(limit) || limit < 0) {
        detail::fail("give_up_after and give_up_at_close must be finite and not negative, and one is {} s", limit);
      }
    }
  }

  /// Set while writes need nothing from the rest. Only a provider or write_aside replaces `queue`, so it never dangles.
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

  /// The queue, if a write can go straight to it without the lock.
  [[nodiscard]] detail::event_queue* ready_queue() const noexcept {
    return is_inherited() ? nullptr : shortcut.load(std::memory_order_acquire);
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

HOOKLINE_INLINE event_file_writer::event_file_writer(const std::filesystem::path& directory,
                                                     const writer_options& options) {
  if (directory.empty()) return;
  *this = event_file_writer{std::make_shared<event_file_sink>(directory, options.filename_suffix), options};
}

HOOKLINE_INLINE event_file_writer::event_file_writer(std::shared_ptr<event_sink> sink, const writer_options& options) {
  if (!sink) detail::fail("an event_file_writer was given a null sink");
  state_ = new state{options};
  state_->sink = std::move(sink);
}

HOOKLINE_INLINE event_file_writer
event_file_writer::with_provider(std::function<std::shared_ptr<event_sink>()> provider, const writer_options& options) {
  event_file_writer writer;
  writer.state_ = new state{options};
  writer.state_->provider = std::move(provider);
  return writer;
}

HOOKLINE_INLINE event_file_writer::event_file_writer(event_file_writer&& other) noexcept
    : state_{std::exchange(other.state_, nullptr)} {}

HOOKLINE_INLINE event_file_writer& event_file_writer::operator=(event_file_writer&& other) noexcept {
  event_file_writer taken{std::move(other)};
  std::swap(state_, taken.state_);
  return *this;
}

HOOKLINE_INLINE event_file_writer::~event_file_writer() {
  if (state_ == nullptr || state_->is_inherited()) return;  // An inherited writer's events and thread are the parent's.
  try {
    state_->release();
  } catch (...) {
    detail::log_error("summaries were lost: {}", detail::message_of(std::current_exception()));
  }
  delete state_;
}

HOOKLINE_INLINE void event_file_writer::add_scalar(std::string_view tag, float value, std::int64_t step,
                                                   double wall_time) {
  if (state_ == nullptr) return;
  if (auto* queue = state_->ready_queue()) [[likely]]
    return queue->add_scalar(tag, value, step, wall_time);
  add_event(detail::scalar_event(tag, value), step, wall_time);
}

HOOKLINE_INLINE void event_file_writer::add_event(const encoded_event& added, std::int64_t step, double wall_time) {
  if (state_ == nullptr) return;
  if (auto* queue = state_->ready_queue()) return queue->add_event(added, step, wall_time);
  const auto lock = state_->lock();
  state_->open().add_event(added, step, wall_time);
}

HOOKLINE_INLINE void event_file_writer::start_at(std::int64_t step) {
  if (state_ == nullptr) return;
  const auto lock = state_->lock();
  state_->find_queue();
  if (!state_->is_open) state_->sink->check();
  state_->start_ticket = state_->queue->start_at(step);
}

HOOKLINE_INLINE std::filesystem::path event_file_writer::write_aside(std::string_view name, bool always) {
  if (state_ == nullptr || state_->provider) return {};
  const auto lock = state_->lock();
  auto other = always || state_->sink->is_used() ? state_->sink->aside(name) : nullptr;
  if (!other) return {};
  state_->release();
  state_->queue.reset();
  state_->sink = std::move(other);
  return state_->sink->destination();
}

HOOKLINE_INLINE void event_file_writer::flush() {
  if (state_ == nullptr) return;
  const auto lock = state_->lock();
  if (!state_->is_closed) state_->open().flush();
}

HOOKLINE_INLINE void event_file_writer::sync() {
  if (state_ == nullptr) return;
  auto lock = state_->lock();
  const auto shared = state_->queue;
  lock.unlock();
  if (shared) shared->sync();
}

HOOKLINE_INLINE void event_file_writer::close() {
  if (state_ == nullptr || state_->is_inherited()) return;
  const auto lock = state_->lock();
  state_->is_closed = true;
  state_->release();
}

HOOKLINE_INLINE void event_file_writer::reopen() {
  if (state_ == nullptr) return;
  const auto lock = state_->lock();
  state_->is_closed = false;
}

HOOKLINE_INLINE std::filesystem::path event_file_writer::directory() const {
  if (state_ == nullptr) return {};
  const auto lock = state_->lock();
  return state_->current_sink()->directory();
}

HOOKLINE_INLINE std::int64_t event_file_writer::dropped_events() const {
  if (state_ == nullptr) return 0;
  const auto lock = state_->lock();
  return state_->queue ? state_->queue->dropped_events() : 0;
}

}  // namespace hookline
