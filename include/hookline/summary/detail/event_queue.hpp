#pragma once

#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/pending_start.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/record_batch.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/detail/tag_table.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/summary/writer_options.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/process.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace hookline::detail {

/// What all the writers of one sink share: a bounded queue, and a thread that empties it. It is idle, with no thread
/// and no memory to speak of, until a writer opens it and after the last one releases it.
class event_queue {
 public:
  /// The first to open it gives the sink, which gets its first record before this returns.
  void open(const std::shared_ptr<event_sink>& sink, const writer_options& options) {
    const std::lock_guard changing{users_mutex_};
    lock_type lock{mutex_};
    const auto period = std::min<std::chrono::duration<double>>(options.flush_period, std::chrono::hours{24});
    if (users_ == 0) {
      sink_ = sink;
      max_events_ = options.max_queue;
      period_ = period;
      drops_ = options.drop_on_failure;
      begins_file_ = true;
      has_started_ = false;
      highest_step_ = std::numeric_limits<std::int64_t>::min();
      write_batch(lock, true);
      throw_failure();
      thread_ = new_thread("summaries", [this] { serve(); });
    }
    ++users_;
    max_events_ = std::min(max_events_, options.max_queue);
    drops_ = drops_ && options.drop_on_failure;
    if (period < std::exchange(period_, std::min(period_, period))) has_work_.notify_one();
  }

  /// Flushes, and closes the sink if no other writer has it open.
  void release() {
    const std::lock_guard changing{users_mutex_};
    lock_type lock{mutex_};
    --users_;
    write_batch(lock);
    if (users_ == 0) {
      has_work_.notify_one();
      lock.unlock();
      thread_.join();
      lock.lock();
      use_sink(lock, [this] { sink_->close(); });
      filling_ = {};
      writing_ = {};
      sink_.reset();
    }
    throw_failure();
  }

  /// Flattening makes a scalar a third cheaper. The rare paths below it are marked noinline, so that they stay out.
  [[gnu::noinline, gnu::flatten]] void add_scalar(std::string_view tag, float value, std::int64_t step,
                                                  double wall_time) {
    if (tag.size() > max_short_tag) [[unlikely]]
      return add_long_scalar(tag, value, step, wall_time);
    lock_type lock{mutex_};
    if (is_full() || failure_ || users_ == 0) [[unlikely]]
      wait_for_room(lock);
    tags_.claim(tag, scalars_plugin);
    if (start_.is_armed()) [[unlikely]]
      add_start_before(step, false, wall_time);
    filling_.add(max_scalar_record,
                 [&](char* record) { return put_scalar_record(record, tag, value, step, wall_time); });
    note_added(step);
  }

  void add_event(const encoded_event& added, std::int64_t step, double wall_time) {
    const auto head = event_head(step, wall_time);
    lock_type lock{mutex_};
    wait_for_room(lock);
    if (!added.tag.empty()) tags_.claim(added.tag, added.plugin);
    add_start_before(step, added.is_session_log, wall_time);
    filling_.add(head, added.body);
    note_added(step);
  }

  /// Returns a ticket, never 0, that cancels this START and no later one.
  [[nodiscard]] std::uint64_t start_at(std::int64_t step) {
    const std::lock_guard lock{mutex_};
    start_.arm(step);
    return ++start_tickets_;
  }
  void cancel_start(std::uint64_t ticket) {
    const std::lock_guard lock{mutex_};
    if (ticket == start_tickets_) start_.disarm();
  }

  void flush(bool durably) {
    lock_type lock{mutex_};
    if (users_ == 0) return;
    write_batch(lock);
    if (durably) use_sink(lock, [this] { sink_->sync(); });
    throw_failure();
  }

  [[nodiscard]] std::int64_t dropped_events() {
    const std::lock_guard lock{mutex_};
    return dropped_;
  }

 private:
  using lock_type = std::unique_lock<std::mutex>;

  static constexpr std::size_t max_bytes = record_batch::max_bytes;

  [[nodiscard]] bool is_full() const noexcept {
    return filling_.events() >= max_events_ || filling_.size() >= max_bytes;
  }

  /// Wakes the thread well before the queue is full, so that callers carry on while it writes.
  void wake_if_worthwhile() {
    if (is_wanted_ || (filling_.events() < max_events_ / 2 && filling_.size() < max_bytes / 4)) return;
    is_wanted_ = true;
    has_work_.notify_one();
  }

  void note_added(std::int64_t step) {
    highest_step_ = std::max(highest_step_, step);
    wake_if_worthwhile();
  }

  void throw_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  [[gnu::noinline]] void add_long_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    add_event(scalar_event(tag, value), step, wall_time);
  }

  [[gnu::noinline]] void wait_for_room(lock_type& lock) {
    while (is_full() && !failure_ && users_ > 0) {
      wake_if_worthwhile();
      has_progressed_.wait(lock);
    }
    if (users_ == 0) fail("the summary writer was closed by another thread");
    throw_failure();
  }

  [[nodiscard]] static std::string start_body() { return session_log_event({session_status::start}).body; }

  [[gnu::noinline]] void add_start_before(std::int64_t step, bool is_session_log, double wall_time) {
    const auto start = start_.take_before(step, is_session_log);
    if (!start) return;
    // TensorBoard's Python loader ignores the first START of a run, so one that has to take effect may be needed twice.
    const bool needs_two = !has_started_ && (highest_step_ >= *start || sink_->continues_unmarked_run());
    const int copies = needs_two ? 2 : 1;
    has_started_ = true;
    for (int i = 0; i < copies; ++i) filling_.add(event_head(*start, wall_time), start_body());
    start_in_filling_.arm(*start);
  }

  /// Runs an operation as the sink's only user, without the lock. Returns whether it succeeded.
  bool use_sink(lock_type& lock, function_ref<void()> operation) {
    while (is_sink_busy_) has_progressed_.wait(lock);
    if (!sink_) return true;
    is_sink_busy_ = true;
    const bool reports = drops_ && dropped_ == 0;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      operation();
    } catch (...) {
      thrown = std::current_exception();
      // A session knows a sink's failure by this type, and still saves.
      if (!holds<io_error>(thrown)) {
        thrown = std::make_exception_ptr(io_error{message_of(thrown), std::make_error_code(std::errc::io_error)});
      }
      if (reports) log_error("summaries are being dropped: {}", message_of(thrown));
    }
    lock.lock();
    is_sink_busy_ = false;
    if (!drops_ && !failure_) failure_ = thrown;
    has_progressed_.notify_all();
    return !thrown;
  }

  /// On return, all that was queued before the call has been written or has failed.
  void write_batch(lock_type& lock, bool even_if_empty = false) {
    while (is_sink_busy_) has_progressed_.wait(lock);
    is_wanted_ = false;
    if (filling_.size() == 0 && !even_if_empty) return;
    std::swap(filling_, writing_);
    has_progressed_.notify_all();
    const auto own_start = start_in_filling_.take();
    const auto lost_start = lost_start_.take();
    begins_file_ = !use_sink(lock, [&, begins_file = begins_file_] {
      if (begins_file) begin_file(lost_start);
      sink_->write(writing_.seal());
    });
    if (begins_file_) {
      dropped_ += writing_.events();
      if (own_start) lost_start_.arm(*own_start);
      if (lost_start) lost_start_.arm(*lost_start);
    }
    writing_.clear();
  }

  /// Puts a file's first record in front of the batch. A START that a failure has cost follows it, twice.
  void begin_file(std::optional<std::int64_t> lost_start) {
    const double now = wall_time_now();
    for (int i = 0; lost_start && i < 2; ++i) writing_.add_first(event_head(*lost_start, now), start_body());
    writing_.add_first(message{}.float64(1, now).view(),
                       message{}.text(3, "brain.Event:2").nested(10, message{}.text(1, "hookline")).view());
  }

  void serve() {
    lock_type lock{mutex_};
    while (users_ > 0) {
      if (!is_wanted_) has_work_.wait_for(lock, period_);
      write_batch(lock);
    }
  }

  std::mutex users_mutex_;  // Keeps open() and release() apart while they let go of the other.
  std::mutex mutex_;
  record_batch filling_;
  tag_table tags_;
  pending_start start_;
  pending_start start_in_filling_;
  pending_start lost_start_;
  std::uint64_t start_tickets_ = 0;
  std::exception_ptr failure_;  // Thrown once, to whoever comes next.
  std::int64_t max_events_ = 0;
  std::int64_t highest_step_ = std::numeric_limits<std::int64_t>::min();
  int users_ = 0;
  bool is_wanted_ = false;
  bool is_sink_busy_ = false;
  bool begins_file_ = true;
  bool has_started_ = false;
  bool drops_ = false;
  std::int64_t dropped_ = 0;
  std::chrono::duration<double> period_{};
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  record_batch writing_;
  std::shared_ptr<event_sink> sink_;
  std::thread thread_;
};

}  // namespace hookline::detail
