#pragma once

#include <hookline/checkpoint/detail/checkpoint_writer.hpp>
#include <hookline/checkpoint/detail/fence_check.hpp>
#include <hookline/checkpoint/detail/late_copy.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/checkpoint/save_cost.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/process.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The saves that are not on disk yet, and the thread that writes them in order. There is more than one only while the
/// disk fails. The thread has the writer to itself for as long as any is left.
class save_queue {
 public:
  save_queue(checkpoint_writer& writer, const store_options& options) : writer_{writer}, options_{options} {}

  /// Writes the entries, or copies them for the thread, and leaves a list in their place for reuse. It refuses a NaN.
  /// With `may_copy_late`, the thread copies the fenced ones, unless it is busy with a failing disk.
  void save(std::vector<state_entry>& entries, save_plan plan, bool may_copy_late) {
    std::size_t bytes = 0;
    for (const auto& entry : entries) bytes += entry.view.size_bytes();
    if (!has_room_for(bytes)) wait();
    if (!options_.in_background && is_empty()) {
      wait();
      spare_.reset();
      failing_since_.reset();
      final_since_.reset();
      if (write_here(entries, plan, bytes <= most_bytes)) return;
    }
    auto next = take_spare();
    next->copy(entries, *plan.metadata.step, may_copy_late && is_empty());
    late_ = next->late;
    next->plan = std::move(plan);
    next->bytes = bytes;
    push(std::move(next));
  }

  /// The metadata of the newest checkpoint, whether it is on disk or still to come.
  [[nodiscard]] std::optional<checkpoint_metadata> newest() {
    const std::lock_guard guard{mutex_};
    return jobs_.empty() ? writer_.newest() : jobs_.back()->plan.metadata;
  }

  [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }

  /// Whether a save has been discarded, because a fenced member was written while it was being copied.
  [[nodiscard]] bool has_discarded() const noexcept { return has_discarded_; }

  [[nodiscard]] bool is_empty() {
    const std::lock_guard guard{mutex_};
    return jobs_.empty();
  }

  /// What the last save has cost since `save` returned, and how long it took to write.
  [[nodiscard]] save_cost background_cost() {
    const std::lock_guard guard{mutex_};
    return cost_;
  }

  /// Waits until the last save has its copy, and returns false if it is discarded. It throws the error of that copy.
  bool finish_copy() {
    if (!late_) return true;
    late_->finish_soon();
    const auto outcome = late_->outcome();
    if (!outcome.is_whole()) wait();
    return !outcome.changed;
  }

  /// Waits until every save is written or given up, and throws the error of one that was, once.
  void wait() {
    if (thread_.joinable()) thread_.join();
    if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// Waits as `wait` does, but only until a try fails.
  void wait_unless_failing() {
    {
      std::unique_lock guard{mutex_};
      changed_.wait(guard, [this] { return jobs_.empty() || failing_since_; });
      if (!jobs_.empty()) return;
    }
    wait();
  }

  /// Waits as `wait` does, but gives the disk only as long as a final save has.
  void finish() {
    set_final_since(steady_now());
    if (thread_.joinable()) thread_.join();
    set_final_since(std::nullopt);
    wait();
  }

  /// Writes the last save again, as a final one. The queue must be empty.
  void repeat_last() {
    if (!spare_ || spare_->plan.metadata.step != writer_.newest()->step || spare_->entries.empty()) {
      return log_error("step {} was lost with its directory, and there is no copy to save again",
                       *writer_.newest()->step);
    }
    spare_->plan.before_publish = nullptr;
    spare_->plan.after_publish = nullptr;
    push(take_spare());
    finish();
  }

  /// Frees the copy of the state. The queue must be empty.
  void release() noexcept {
    late_.reset();
    spare_.reset();
  }

 private:
  /// What the copies that wait for a failing disk may take. In the background there is always room for two.
  static constexpr std::size_t most_bytes = 1U << 30U;

  struct job {
    std::vector<state_entry> entries;
    byte_buffer buffer;
    std::shared_ptr<late_copy> late;  ///< Set until the thread has completed the copy.
    save_plan plan;
    std::size_t bytes = 0;

    ~job() {
      if (late) late->finish_soon();
    }

    void copy(std::vector<state_entry>& originals, std::int64_t step, bool may_copy_late) {
      entries.swap(originals);
      if (may_copy_late && std::ranges::any_of(entries, can_copy_late)) {
        late = std::make_shared<late_copy>(entries, buffer, step);
      } else {
        copy_entries_into(buffer, entries, step);
      }
    }
  };

  /// Whether a later save makes this one needless.
  [[nodiscard]] static bool is_superseded(const save_plan& plan, const save_plan& later) {
    const bool serves_roll_back = later.rollback_depth > 0 && later.metadata.is_extra && !plan.metadata.is_extra;
    return !must_be_written(plan) && !serves_roll_back;
  }

  [[nodiscard]] static bool must_be_written(const save_plan& plan) {
    return plan.metadata.is_permanent.value_or(true) || !plan.metadata.scores.empty();
  }

  [[nodiscard]] bool has_room_for(std::size_t bytes) {
    const std::lock_guard guard{mutex_};
    std::size_t count = 1;
    for (const auto& waiting : jobs_) {
      if (!must_be_written(waiting->plan)) continue;
      bytes += waiting->bytes;
      ++count;
    }
    return bytes <= most_bytes || (options_.in_background && count <= 2);
  }

  [[nodiscard]] std::unique_ptr<job> take_spare() {
    const std::lock_guard guard{mutex_};
    return spare_ ? std::move(spare_) : std::make_unique<job>();
  }

  void set_final_since(std::optional<seconds> when) {
    const std::lock_guard guard{mutex_};
    final_since_ = when;
    changed_.notify_all();
  }

  /// Returns false if the disk fails and the save is left to the thread. A state too large to copy is tried again here.
  bool write_here(std::span<const state_entry> entries, const save_plan& plan, bool can_copy) {
    const auto began = steady_now();
    std::optional<std::filesystem::path> path;
    while (!path) {
      try {
        path = writer_.write(entries, plan, plan.metadata.step);
      } catch (const io_error& failure) {
        if (options_.retry_for == seconds{0} && options_.retry_final_for == seconds{0}) throw;
        if (can_copy) {
          note_failure(plan, failure, options_.retry_for);
          return false;
        }
        if (plan.metadata.is_extra && !failing_since_) final_since_ = steady_now();
        pause_or_give_up(plan, failure);
      }
    }
    cost_ = {.writing = steady_now() - began};
    note_success(plan);
    if (plan.after_publish) plan.after_publish(*path);
    return true;
  }

  void push(std::unique_ptr<job> next) {
    std::unique_lock guard{mutex_};
    if (!jobs_.empty()) {
      jobs_.push_back(std::move(next));
      return drop_superseded(1);  // The first is the thread's.
    }
    guard.unlock();
    wait();
    jobs_.push_back(std::move(next));
    try {
      thread_ = new_thread("checkpoint", [this] { work(); });
    } catch (...) {
      jobs_.clear();
      throw;
    }
  }

  void drop_superseded(std::size_t first) {
    for (auto i = jobs_.size() - 1; i-- > first;) {
      if (!is_superseded(jobs_[i]->plan, jobs_.back()->plan)) continue;
      spare_ = std::move(jobs_[i]);
      jobs_.erase(jobs_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  void work() {
    try {
      while (try_first()) {
      }
    } catch (...) {
      {
        const std::lock_guard guard{mutex_};
        failure_ = std::current_exception();
        has_failed_ = true;
        failing_since_.reset();
        jobs_.clear();
        changed_.notify_all();
      }
      if (options_.on_failure) options_.on_failure();
    }
  }

  /// Makes one try at the oldest save that is still needed, and returns whether any is left.
  bool try_first() {
    std::unique_lock guard{mutex_};
    if (failing_since_) drop_superseded(0);
    auto& first = *jobs_.front();
    guard.unlock();
    const auto late = std::exchange(first.late, nullptr);
    seconds writing{0};
    if (!late || complete(*late, *first.plan.metadata.step)) {
      const auto began = steady_now();
      if (!try_to_write(first)) return true;
      writing = steady_now() - began;
    }
    guard.lock();
    cost_ = {
        .blocked = late ? late->outcome().waited : seconds{0}, .cpu = seconds{thread_cpu_time()}, .writing = writing};
    spare_ = std::move(jobs_.front());
    jobs_.erase(jobs_.begin());
    changed_.notify_all();
    return !jobs_.empty();
  }

  /// Copies the fenced members, and returns whether the save can go ahead.
  bool complete(late_copy& late, std::int64_t step) {
    late.finish_alone();
    const auto outcome = late.outcome();
    if (outcome.changed) {  // Then even a NaN may be of the next step.
      has_discarded_ = true;
      warn_of_unfenced_write(*outcome.changed, fmt::format("step {} is not saved, and ", step));
      return false;
    }
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    return true;
  }

  [[nodiscard]] bool try_to_write(const job& one) {
    std::filesystem::path path;
    try {
      path = writer_.write(one.entries, one.plan, std::nullopt);
    } catch (const io_error& failure) {
      pause_or_give_up(one.plan, failure);
      return false;
    }
    note_success(one.plan);
    if (one.plan.after_publish) one.plan.after_publish(path);
    return true;
  }

  void note_success(const save_plan& plan) {
    std::unique_lock guard{mutex_};
    const auto since = std::exchange(failing_since_, std::nullopt);
    guard.unlock();
    if (since)
      log_info("step {} is saved, after {:.1f} s of failures", *plan.metadata.step, (steady_now() - *since).count());
  }

  void note_failure(const save_plan& plan, const io_error& failure, seconds limit) {
    std::unique_lock guard{mutex_};
    if (failing_since_) return;
    failing_since_ = steady_now();
    changed_.notify_all();
    guard.unlock();
    log_warning("step {} is not saved yet: {}; trying again for up to {:g} s", *plan.metadata.step, failure.what(),
                limit.count());
  }

  void pause_or_give_up(const save_plan& plan, const io_error& failure) {
    std::unique_lock guard{mutex_};
    const auto now = steady_now();
    const auto since = failing_since_.value_or(now);
    const bool is_final = final_since_.has_value();
    const auto limit = is_final ? options_.retry_final_for : options_.retry_for;
    const auto start = std::max(since, final_since_.value_or(since));
    if (now >= start + limit) {
      if (now == since) throw failure;
      throw io_error{fmt::format("step {} is not saved, after trying for {:.0f} s: {}", *plan.metadata.step,
                                 (now - since).count(), failure.what()),
                     failure.code()};
    }
    guard.unlock();
    note_failure(plan, failure, limit);
    guard.lock();
    wait_until(changed_, guard, std::min(now + pause_after(now - start), start + limit),
               [&] { return final_since_.has_value() != is_final; });
  }

  checkpoint_writer& writer_;
  const store_options& options_;
  std::thread thread_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_discarded_ = false;
  std::shared_ptr<late_copy> late_;  ///< That of the last save, if it has one.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<job>> jobs_;
  /// A finished job, whose memory the next save uses.
  std::unique_ptr<job> spare_;
  std::optional<seconds> failing_since_;
  std::optional<seconds> final_since_;
  std::exception_ptr failure_;
  save_cost cost_;
};

}  // namespace hookline::detail
