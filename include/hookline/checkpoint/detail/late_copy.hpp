#pragma once

#include <hookline/checkpoint/detail/change_check.hpp>
#include <hookline/state/detail/entry_copy.hpp>
#include <hookline/state/detail/fence.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/detail/wait.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Whether an entry can be copied behind the step. A small one is copied in the time that it would take to sample it.
[[nodiscard]] inline bool can_copy_late(const state_entry& entry) noexcept {
  return entry.fence != nullptr && entry.frozen_version == 0 && entry.view.size_bytes() >= 1024 &&
         can_read_parts(entry);
}

/// What became of a copy that was made behind the step.
struct late_outcome {
  std::exception_ptr failure{};          ///< Such as for a NaN.
  std::optional<std::string> changed{};  ///< An entry that was written meanwhile, with no call of `edit`.
  seconds waited{0};                     ///< In `edit`.

  [[nodiscard]] bool is_whole() const noexcept { return !failure && !changed; }
};

/// The copy of one fenced member. Its chunks go to whichever thread asks, so one that would have to wait helps instead.
class member_copy {
 public:
  /// The member's entries are among those from `first` up to `last`. `whole` is not used once the copy is done.
  member_copy(const entry_copy& whole, std::size_t first, std::size_t last, std::uint64_t seed)
      : whole_{whole},
        entries_{whole.entries().subspan(first, last - first)},
        first_{first},
        seed_{seed},
        part_{entries_, [this](const state_entry& entry) { return is_mine(entry); }},
        left_{part_.chunks()} {
    samples_.reserve(entries_.size());
    for (std::size_t i = 0; i < entries_.size(); ++i) samples_.push_back(sample(i));
  }

  /// For the thread that saves, which leaves the other cores to the step.
  void finish_alone() noexcept {
    while (copy_next()) {
    }
    wait_for_others();
  }

  /// For a thread that training waits for.
  void finish_soon() noexcept {
    const auto began = steady_now();
    in_parallel(part_.chunks() - std::min(next_.load(), part_.chunks()), [this](std::size_t /*turn*/) { copy_next(); });
    wait_for_others();
    const std::lock_guard lock{mutex_};
    outcome_.waited = std::max(outcome_.waited, steady_now() - began);
  }

  [[nodiscard]] late_outcome outcome() {
    const std::lock_guard lock{mutex_};
    return outcome_;
  }

 private:
  [[nodiscard]] bool is_mine(const state_entry& entry) const noexcept {
    return entry.fence == entries_.front().fence && can_copy_late(entry);
  }

  [[nodiscard]] std::uint64_t sample(std::size_t place) const noexcept {
    return is_mine(entries_[place]) ? sample_of(entries_[place], seed_ + place) : 0;
  }

  /// Returns false if no chunk was left to take.
  bool copy_next() noexcept {
    const auto chunk = next_++;
    if (chunk >= part_.chunks()) return false;
    std::exception_ptr failure;
    try {
      whole_.copy_chunk(part_, first_, chunk);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock{mutex_};
    if (failure && (!outcome_.failure || chunk < failed_chunk_)) {
      outcome_.failure = failure;
      failed_chunk_ = chunk;
    }
    if (--left_ > 0) return true;
    // The originals are sampled, and not the copy: a write that is under way shows there first.
    for (std::size_t i = 0; i < samples_.size() && !outcome_.changed; ++i) {
      if (sample(i) != samples_[i]) outcome_.changed = entries_[i].name;
    }
    done_.notify_all();
    return true;
  }

  void wait_for_others() {
    std::unique_lock lock{mutex_};
    done_.wait(lock, [this] { return left_ == 0; });
  }

  const entry_copy& whole_;
  std::span<const state_entry> entries_;
  std::size_t first_;
  std::uint64_t seed_;
  packing part_;
  std::vector<std::uint64_t> samples_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;
  std::condition_variable done_;
  std::size_t left_;
  std::size_t failed_chunk_ = 0;
  late_outcome outcome_;
};

/// A copy of a state whose fenced members are copied behind the step. Their fences stay closed until they are.
class late_copy {
 public:
  /// Copies all else at once, and refuses a NaN in that. The entries and the buffer must stay until it is done.
  late_copy(std::span<state_entry> entries, byte_buffer& buffer, std::int64_t step) : whole_{entries, buffer, step} {
    whole_.copy([](const state_entry& entry) { return !can_copy_late(entry); });
    std::vector<stretch> stretches;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!can_copy_late(entries[i])) continue;
      if (stretches.empty() || stretches.back().guard != entries[i].fence)
        stretches.push_back({entries[i].fence, i, i});
      stretches.back().last = i + 1;
    }
    std::vector<std::function<void()>> work;
    for (const auto& [guard, first, last] : stretches) {
      const auto seed = mix_bits(static_cast<std::uint64_t>(step));
      work.emplace_back([member = members_.emplace_back(std::make_shared<member_copy>(whole_, first, last, seed))] {
        member->finish_soon();
      });
    }
    // Nothing throws from here on. A fence that has several stretches copies all but the last one now.
    for (std::size_t i = 0; i < work.size(); ++i) stretches[i].guard->close(std::move(work[i]));
  }
  late_copy(const late_copy&) = delete;
  ~late_copy() { finish_soon(); }

  /// For the thread that saves. Afterwards the entries refer to the copy.
  void finish_alone() noexcept {
    for (const auto& member : members_) member->finish_alone();
    whole_.finish();
  }

  /// For the thread that trains.
  void finish_soon() noexcept {
    for (const auto& member : members_) member->finish_soon();
  }

  /// The first member's fault, and all the waits so far. The copy must be done.
  [[nodiscard]] late_outcome outcome() const {
    late_outcome all;
    for (const auto& member : members_) {
      auto one = member->outcome();
      if (!all.failure) all.failure = one.failure;
      if (!all.changed) all.changed = std::move(one.changed);
      all.waited += one.waited;
    }
    return all;
  }

 private:
  struct stretch {
    fence* guard;
    std::size_t first;
    std::size_t last;
  };

  entry_copy whole_;
  std::vector<std::shared_ptr<member_copy>> members_;
};

}  // namespace hookline::detail
