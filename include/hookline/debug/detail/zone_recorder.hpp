#pragma once

#include <hookline/support/clock.hpp>
#include <hookline/support/config.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace hookline::detail {

using std::chrono::nanoseconds;

/// One timed scope. Threads are numbered as they are first seen, from 0 for the one that made the recorder.
struct timed_zone {
  std::string name;
  std::size_t thread;
  nanoseconds start;
  nanoseconds end;
};

/// Notes when zones open and close. Each thread writes to a buffer of its own, so threads never wait for each other.
class zone_recorder {
 public:
  static constexpr std::size_t max_zones = 1'000'000;  ///< For one thread, from one `take` to the next.

  explicit zone_recorder(const clock& time) : clock_{time} { find_buffer(); }

  [[nodiscard]] std::size_t open(std::string_view name) {
    auto& mine = own_buffer();
    const std::lock_guard lock{mine};
    if (mine.marks.size() == max_zones) [[unlikely]] {
      ++dropped_;
      return dropped_zone;
    }
    mine.add_name(name);
    auto& added = mine.marks.emplace_back();
    added.name_end = mine.names_size;
    added.start = now();
    return mine.taken + mine.marks.size() - 1;
  }

  void close(std::size_t zone) noexcept {
    const auto end = now();
    auto& mine = own_buffer();
    const std::lock_guard lock{mine};
    if (const auto index = zone - mine.taken; index < mine.marks.size()) mine.marks[index].end = end;
  }

  /// The zones since the last call, by thread and then in the order opened. One that is still open ends now.
  [[nodiscard]] std::vector<timed_zone> take() {
    std::vector<timed_zone> zones;
    const std::lock_guard no_new_buffers{mutex_};
    for (std::size_t thread = 0; thread < buffers_.size(); ++thread) {
      auto& from = *buffers_[thread];
      const std::lock_guard lock{from};
      const auto cut = now();
      std::size_t name_start = 0;
      for (const auto& [name_end, start, end] : from.marks) {
        zones.push_back({from.names.substr(name_start, name_end - name_start), thread, start, std::min(end, cut)});
        name_start = name_end;
      }
      from.taken += from.marks.size();
      from.marks.clear();
      from.names_size = 0;
    }
    return zones;
  }

  /// How many zones have been left out for passing max_zones.
  [[nodiscard]] std::size_t dropped() const noexcept { return dropped_; }

 private:
  static constexpr auto dropped_zone = static_cast<std::size_t>(-1);

  struct mark {
    std::size_t name_end = 0;
    nanoseconds start{};
    nanoseconds end = nanoseconds::max();
  };

  struct alignas(64) thread_buffer {
    // Only `take` ever contends for the lock, so it is the cheapest kind.
    void lock() noexcept {
      while (is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() noexcept { is_locked.store(false, std::memory_order_release); }

    /// Unlike std::string::append, this is inlined.
    void add_name(std::string_view name) {
      if (names.size() < names_size + name.size()) [[unlikely]] {
        names.resize(2 * (names_size + name.size()));
      }
      names_size += name.copy(names.data() + names_size, name.size());
    }

    std::atomic<bool> is_locked = false;
    std::thread::id owner = std::this_thread::get_id();
    std::size_t taken = 0;  ///< Zones are numbered on from here, so closing one that was taken touches no other.
    std::vector<mark> marks;
    std::string names;
    std::size_t names_size = 0;
  };

  /// The real clock is read directly: the way through `seconds` and back would cost more than the rest of a zone.
  [[nodiscard]] nanoseconds now() const {
    if (is_real_time_) [[likely]] {
      return std::chrono::steady_clock::now().time_since_epoch();
    }
    return std::chrono::round<nanoseconds>(clock_.now());
  }

  [[nodiscard]] thread_buffer& own_buffer() {
    static constinit thread_local std::uint64_t cached_id = 0;
    static constinit thread_local thread_buffer* cached = nullptr;
    if (cached_id != id_) [[unlikely]] {
      cached = &find_buffer();
      cached_id = id_;
    }
    return *cached;
  }

  thread_buffer& find_buffer() {
    const std::lock_guard lock{mutex_};
    for (const auto& known : buffers_) {
      if (known->owner == std::this_thread::get_id()) return *known;
    }
    return *buffers_.emplace_back(std::make_unique<thread_buffer>());
  }

  /// An address would not do: a later recorder may have the same one.
  HOOKLINE_PROCESS_WIDE static std::uint64_t new_id() noexcept {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
  }

  const clock& clock_;
  bool is_real_time_ = &clock_ == &real_clock();
  std::uint64_t id_ = new_id();
  std::atomic<std::size_t> dropped_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<thread_buffer>> buffers_;
};

}  // namespace hookline::detail
