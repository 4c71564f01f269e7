#pragma once

#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_backlog.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/failure_kind.hpp>
#include <hookline/summary/detail/pending_start.hpp>
#include <hookline/summary/detail/record_batch.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/detail/sink_feeder.hpp>
#include <hookline/summary/detail/tag_history.hpp>
#include <hookline/summary/detail/tag_table.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/summary/writer_options.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// What all the writers of one sink share: a bounded queue, and a thread that empties it. It is idle, with no thread
/// and no memory to speak of, until a writer opens it and after the last one releases it.
///
/// Only that thread writes to the sink, so a sink that hangs keeps no caller for longer than `max_stall`. While the
/// sink hangs or fails, a full queue moves to the backlog.
class event_queue : public std::enable_shared_from_this<event_queue> {
 public:
  /// The first to open it gives the sink, and waits for the first attempt to write to it.
  void open(const std::shared_ptr<event_sink>& sink, const writer_options& options) {
    const std::lock_guard changing{users_mutex_};
    lock_type lock{mutex_};
    if (users_ > 0) {
      ++users_;
      return tighten(options);
    }
    options_ = options;
    has_started_ = false;
    highest_step_ = std::numeric_limits<std::int64_t>::min();
    if (!is_serving_) start_thread(sink);  // Otherwise it has hung since the last release, and may yet return.
    users_ = 1;
    wait_for_write(lock);
    if (!failure_) return;
    const auto failure = std::exchange(failure_, nullptr);
    stop_thread(lock);
    std::rethrow_exception(failure);
  }

  /// Flushes, and closes the sink if no other writer has it open.
  void release() {
    const std::lock_guard changing{users_mutex_};
    lock_type lock{mutex_};
    if (users_ > 1) {
      --users_;
      wait_for_write(lock);
    } else {
      stop_thread(lock);
    }
    throw_failure();
  }

  /// Flattening makes a scalar a third cheaper. The rare paths below it are marked noinline, so that they stay out.
  [[HOOKLINE_NOINLINE, HOOKLINE_FLATTEN]] void add_scalar(std::string_view tag, float value, std::int64_t step,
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
    if (added.plugin == hparams_plugin) note_hparams(added);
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

  void flush() {
    lock_type lock{mutex_};
    if (users_ == 0) return;
    wait_for_write(lock);
    throw_failure();
  }

  /// Sits out a brief failure, so that a checkpoint that waits for it is seldom ahead of its curves.
  void sync() {
    lock_type lock{mutex_};
    is_ever_synced_ = true;
    if (users_ == 0) return;
    const auto ticket = sync_ticket_ = ask();
    wait_unless_stuck(lock, [&] {
      return synced_ticket_ >= ticket ||
             (failed_ticket_ >= ticket && steady_now() - failing_since_ >= options_.max_stall);
    });
    throw_failure();
    if (synced_ticket_ >= ticket || has_warned_of_risk_) return;
    if (const auto held = held_events(); held.events() > 0) {
      has_warned_of_risk_ = true;
      warn(lock, fmt::format("{} for {} are only in memory: if the process is killed before they are written, the "
                             "curves will have a gap",
                             held.text(), name_));
    }
  }

  /// Waits as closing does, and throws if events remain.
  void flush_at_exit() {
    lock_type lock{mutex_};
    if (users_ == 0) return;
    const auto ticket = ask();
    wait_at_end(lock, steady_now() + options_.give_up_at_close, [&] { return written_ticket_ >= ticket; });
    throw_failure();
    if (written_ticket_ < ticket) fail("{} could not be written to {}", held_events().text(), name_);
  }

  [[nodiscard]] std::int64_t dropped_events() {
    const std::lock_guard lock{mutex_};
    return backlog_.dropped_events();
  }

 private:
  using lock_type = std::unique_lock<std::mutex>;

  static constexpr std::size_t max_bytes = record_batch::max_bytes;

  // The callers' side.

  void tighten(const writer_options& other) {
    options_.max_queue = std::min(options_.max_queue, other.max_queue);
    options_.drop_on_failure = options_.drop_on_failure && other.drop_on_failure;
    options_.max_held_bytes = std::min(options_.max_held_bytes, other.max_held_bytes);
    options_.max_stall = std::min(options_.max_stall, other.max_stall);
    options_.give_up_after = std::min(options_.give_up_after, other.give_up_after);
    options_.give_up_at_close = std::min(options_.give_up_at_close, other.give_up_at_close);
    if (other.flush_period >= options_.flush_period) return;
    options_.flush_period = other.flush_period;
    ask();
  }

  void start_thread(const std::shared_ptr<event_sink>& sink) {
    if (thread_.joinable()) thread_.join();
    const auto destination = sink->destination();
    name_ = destination.empty() ? "a sink" : fmt::format("'{}'", path_text(destination));
    sink_ = sink;
    feeder_.emplace(sink);
    has_written_ = false;
    failure_ = nullptr;
    thread_ = new_thread("summaries", [self = shared_from_this()] { self->serve(); });
    is_serving_ = true;
  }

  /// Has the thread write what is left and close the sink. A thread that hangs is left behind.
  void stop_thread(lock_type& lock) {
    users_ = 0;
    close_deadline_ = steady_now() + options_.give_up_at_close;
    ask();
    has_progressed_.notify_all();
    wait_at_end(lock, close_deadline_, [this] { return !is_serving_; });
    if (is_serving_) {
      if (thread_.joinable()) thread_.detach();
      backlog_.count_as_dropped(std::exchange(sending_, {}));
      drop_all({});
      report(lock, {fmt::format("gave up on the summaries: {} does not answer", name_),
                    std::make_error_code(std::errc::timed_out)});
    } else if (thread_.joinable()) {
      thread_.join();
    }
    report_losses(lock);
  }

  /// Has the thread make an attempt at once, and returns the ticket that the attempt will answer.
  std::uint64_t ask() {
    has_work_.notify_one();
    return ++last_ticket_;
  }

  void wait_for_write(lock_type& lock) {
    const auto ticket = ask();
    wait_unless_stuck(lock, [&] { return written_ticket_ >= ticket || failed_ticket_ >= ticket; });
  }

  void wait_at_end(lock_type& lock, seconds deadline, function_ref<bool()> is_done) {
    wait_unless_stuck(lock, [&] { return is_done() || failures_ > 0; });
    wait_until(has_progressed_, lock, deadline, is_done);
    wait_unless_stuck(lock, [&] { return is_done() || (users_ > 0 && failures_ > 0); });
  }

  /// Waits until it is done, or until a call of the sink has lasted `max_stall`.
  void wait_unless_stuck(lock_type& lock, function_ref<bool()> is_done) {
    while (!is_done() && !is_stuck()) {
      const auto since = busy_since_;
      const auto deadline = since ? *since + options_.max_stall : forever;
      wait_until(has_progressed_, lock, deadline, [&] { return is_done() || busy_since_ != since; });
    }
    if (is_done() || std::exchange(has_warned_, true)) return;
    warn(lock, fmt::format("{} has not answered for {:g} s; the summaries are held in memory until it does", name_,
                           options_.max_stall.count()));
  }

  [[nodiscard]] bool is_stuck() const { return busy_since_ && steady_now() - *busy_since_ >= options_.max_stall; }

  [[nodiscard]] bool is_full() const noexcept {
    return filling_.events() >= options_.max_queue || filling_.size() >= max_bytes;
  }

  /// Wakes the thread well before the queue is full, so that callers carry on while it writes.
  void wake_if_worthwhile() {
    if (is_wanted_ || (filling_.events() < options_.max_queue / 2 && filling_.size() < max_bytes / 4)) return;
    is_wanted_ = true;
    has_work_.notify_one();
  }

  void note_added(std::int64_t step) {
    highest_step_ = std::max(highest_step_, step);
    wake_if_worthwhile();
  }

  void note_hparams(const encoded_event& added) {
    for (const auto& value : parse_event(added.body).values) {
      new_hparams_.push_back({value.tag, added.plugin, value.metadata.content});
    }
  }

  void throw_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  [[HOOKLINE_NOINLINE]] void add_long_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    add_event(scalar_event(tag, value), step, wall_time);
  }

  [[HOOKLINE_NOINLINE]] void wait_for_room(lock_type& lock) {
    const auto has_room = [this] { return !is_full() || failure_ || users_ == 0; };
    while (!has_room()) {
      wake_if_worthwhile();
      wait_unless_stuck(lock, [&] { return has_room() || (failures_ > 0 && !busy_since_); });
      if (!has_room()) hold_queue(lock);
    }
    if (users_ == 0) fail("the summary writer was closed by another thread");
    throw_failure();
  }

  void hold_queue(lock_type& lock) {
    const bool was_dropping = backlog_.has_unreported_losses();
    const auto limit = static_cast<std::size_t>(options_.max_held_bytes);
    backlog_.add(filling_.records(), limit - std::min(limit, copy_size_ + sending_.size()));
    filling_.clear();
    if (was_dropping || !backlog_.has_unreported_losses()) return;
    warn(lock, fmt::format("the summaries that wait for {} fill max_held_bytes at step {}, so later ones are dropped",
                           name_, highest_step_));
  }

  [[HOOKLINE_NOINLINE]] void add_start_before(std::int64_t step, bool is_session_log, double wall_time) {
    const auto start = start_.take_before(step, is_session_log);
    if (!start) return;
    // TensorBoard's Python loader ignores the first START of a run, so one that has to take effect may be needed twice.
    // A disk that is in trouble is not asked.
    const bool needs_two = !has_started_ && (highest_step_ >= *start || has_warned_ || sink_->continues_unmarked_run());
    has_started_ = true;
    const auto body = session_log_event({session_status::start}).body;
    for (int i = 0; i < (needs_two ? 2 : 1); ++i) filling_.add(event_head(*start, wall_time), body);
  }

  // Reporting.

  /// The log is the user's, and may write a summary.
  static void warn(lock_type& lock, const std::string& text, log_level level = log_level::warning) {
    lock.unlock();
    log(level, "{}", text);
    lock.lock();
  }

  [[nodiscard]] event_tally held_events() const {
    auto held = unwritten_;
    held.add(sending_);
    backlog_.count_into(held);
    held.add(filling_.records());
    return held;
  }

  void report_losses(lock_type& lock) {
    if (!backlog_.has_unreported_losses()) return;
    warn(lock,
         fmt::format("the summaries in {} lack {}, which had to be dropped", name_, backlog_.take_losses().text()));
  }

  /// A session knows a sink's failure by this type, and still saves.
  void report(lock_type& lock, const io_error& failure) {
    if (!options_.drop_on_failure) {
      if (!failure_) failure_ = std::make_exception_ptr(failure);
    } else if (!std::exchange(has_logged_failure_, true)) {
      warn(lock, fmt::format("summaries are being dropped: {}", failure.what()), log_level::error);
    }
  }

  void drop_all(std::string_view unwritten) {
    backlog_.drop(unwritten, filling_.records());
    filling_.clear();
    if (users_ == 0) backlog_.clear();
  }

  // The thread's side.

  void serve() {
    lock_type lock{mutex_};
    for (std::uint64_t ticket = 0;;) {
      wait_until(has_work_, lock, next_attempt(),
                 [&] { return last_ticket_ > ticket || (is_wanted_ && failures_ == 0); });
      ticket = last_ticket_;
      const bool closes = users_ == 0;
      std::exception_ptr thrown;
      try {
        deliver(lock, ticket, closes);
      } catch (...) {
        thrown = std::current_exception();
      }
      if (thrown) {
        note_failure(lock, ticket, thrown);
      } else {
        note_success(lock);
      }
      has_progressed_.notify_all();
      if (!closes || failures_ > 0) continue;
      if (users_ == 0) break;
      feeder_.emplace(sink_);
    }
    filling_ = {};
    writing_ = {};
    feeder_.reset();
    history_.reset();
    sink_.reset();
    is_serving_ = false;
  }

  [[nodiscard]] seconds next_attempt() const {
    if (failures_ == 0) return steady_now() + options_.flush_period;
    const seconds delay{0.001 * (1U << std::min(failures_ - 1, 10U))};
    return std::min(steady_now() + delay, users_ == 0 ? close_deadline_ : forever);
  }

  /// Runs an operation without the lock.
  void use_sink(lock_type& lock, function_ref<void()> operation) {
    busy_since_ = steady_now();
    has_progressed_.notify_all();
    lock.unlock();
    std::exception_ptr thrown;
    try {
      operation();
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    busy_since_.reset();
    sending_ = {};
    unwritten_ = {};
    unwritten_.add(feeder_->unwritten());
    copy_size_ = feeder_->copy_size();
    if (thrown) std::rethrow_exception(thrown);
  }

  void send(lock_type& lock, std::span<char> records) {
    // The copy costs time, and serves only a writer whose sync or close fails.
    const auto share = static_cast<std::size_t>(options_.max_held_bytes) / 4;
    const auto copy_limit = is_ever_synced_ ? share : std::min(share, max_bytes / 8);
    sending_ = {records.data(), records.size()};
    auto uses = std::exchange(new_hparams_, {});
    for (auto& use : tags_.take_new()) uses.push_back(std::move(use));
    use_sink(lock, [&] {
      history_->note(uses, records.size());
      seal_records(records);
      feeder_->write({records.data(), records.size()}, copy_limit);
    });
  }

  void deliver(lock_type& lock, std::uint64_t ticket, bool closes) {
    const bool syncs = sync_ticket_ > synced_ticket_;
    if (!history_) {
      use_sink(lock, [this] { history_.emplace(sink_->directory()); });
      for (const auto& [tag, use] : history_->first_uses()) tags_.inherit(use);
    }
    if (feeder_->is_behind()) {
      use_sink(lock, [this] { feeder_->catch_up(); });
      has_written_ = true;
    }
    while (!backlog_.empty()) {
      auto batch = backlog_.take();
      send(lock, batch);
    }
    is_wanted_ = false;
    if (filling_.size() > 0) {
      writing_.clear();
      std::swap(filling_, writing_);
      send(lock, writing_.bytes());
      writing_.clear();
    }
    written_ticket_ = ticket;
    if (syncs) use_sink(lock, [this] { feeder_->sync(); });
    if (syncs) synced_ticket_ = ticket;
    if (closes) use_sink(lock, [this] { feeder_->close(); });
  }

  void note_success(lock_type& lock) {
    failures_ = 0;
    has_warned_of_risk_ = false;
    if (!std::exchange(has_warned_, false)) return;
    warn(lock, fmt::format("summaries are being written to {} again", name_), log_level::info);
    report_losses(lock);
  }

  void note_failure(lock_type& lock, std::uint64_t ticket, const std::exception_ptr& thrown) {
    constexpr unsigned tries_of_bad_path = 3;
    const auto now = steady_now();
    if (failures_++ == 0) failing_since_ = now;
    const auto kind = kind_of_failure(thrown);
    const bool is_hopeless = kind == failure_kind::bad_path && !has_written_;
    if (is_hopeless && failures_ < tries_of_bad_path) return;
    if (is_hopeless || kind == failure_kind::refusal) return give_up(lock, ticket, thrown, message_of(thrown));
    if (now - failing_since_ >= options_.give_up_after || (users_ == 0 && now >= close_deadline_)) {
      return give_up(lock, ticket, thrown,
                     fmt::format("gave up on the summaries after {:.0f} s: {}", (now - failing_since_).count(),
                                 message_of(thrown)));
    }
    if (!std::exchange(has_warned_, true)) {
      warn(lock, fmt::format("{}; the summaries are held in memory, and will be tried again", message_of(thrown)));
    }
    failed_ticket_ = ticket;
  }

  void give_up(lock_type& lock, std::uint64_t ticket, const std::exception_ptr& thrown, const std::string& text) {
    std::string unwritten;
    use_sink(lock, [&] { unwritten = feeder_->abandon(); });
    drop_all(unwritten);
    if (!options_.drop_on_failure) report_losses(lock);
    report(lock, {text, code_of(thrown).value_or(std::make_error_code(std::errc::io_error))});
    failures_ = 0;
    is_wanted_ = has_warned_ = has_warned_of_risk_ = false;
    written_ticket_ = synced_ticket_ = ticket;
  }

  std::mutex users_mutex_;  // Keeps open() and release() apart while they let go of the other.
  std::mutex mutex_;
  record_batch filling_;
  tag_table tags_;
  std::vector<tag_use> new_hparams_;
  pending_start start_;
  std::exception_ptr failure_;  // Thrown once, to whoever comes next.
  std::int64_t highest_step_ = std::numeric_limits<std::int64_t>::min();
  int users_ = 0;
  bool is_wanted_ = false;
  bool has_started_ = false;
  writer_options options_;
  std::uint64_t start_tickets_ = 0;
  std::string name_;
  std::shared_ptr<event_sink> sink_;

  // A caller's request has a ticket. These are the last that was given, the last that wants a sync, and the last that
  // was answered in each way.
  std::uint64_t last_ticket_ = 0;
  std::uint64_t sync_ticket_ = 0;
  std::uint64_t written_ticket_ = 0;
  std::uint64_t synced_ticket_ = 0;
  std::uint64_t failed_ticket_ = 0;

  // What is neither written nor in the queue, oldest first.
  event_tally unwritten_;
  std::string_view sending_;
  event_backlog backlog_;
  std::size_t copy_size_ = 0;

  std::optional<seconds> busy_since_;
  unsigned failures_ = 0;  // Attempts in a row.
  seconds failing_since_{};
  seconds close_deadline_{};
  bool has_written_ = false;
  bool is_ever_synced_ = false;
  bool has_warned_ = false;
  bool has_warned_of_risk_ = false;
  bool has_logged_failure_ = false;

  bool is_serving_ = false;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  record_batch writing_;
  std::optional<sink_feeder> feeder_;
  std::optional<tag_history> history_;
  std::thread thread_;
};

}  // namespace hookline::detail
