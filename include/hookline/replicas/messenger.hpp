#pragma once

#include <hookline/replicas/transport.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/error.hpp>

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace hookline {

/// Another replica failed, left or stopped answering, or the replicas do not fit together.
class HOOKLINE_PROCESS_WIDE replica_error : public error {
 public:
  replica_error(const std::string& message, int rank) : error{message}, rank_{rank} {}

  /// The replica at fault, or the first of them.
  [[nodiscard]] int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

namespace detail {

inline constexpr seconds default_replica_timeout{600};

/// Paces a wait. It yields at first, and then sleeps for a small part of the time that it has waited.
class patience {
 public:
  /// Returns how long it has waited, or nothing while that is too short to matter.
  std::optional<seconds> pause() const {
    const auto waited = steady_now() - start_;
    if (waited < seconds{0.002}) {
      std::this_thread::yield();
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::min(waited / 64, seconds{0.001}));
    return waited;
  }

 private:
  seconds start_ = steady_now();
};

/// Blocking messages, none of which waits for ever.
///
/// The rank that a replica waits for may itself be waiting for another. So whoever runs out of time calls the roll:
/// every replica that is waiting answers, and the error names those that do not. After that the group is broken.
template <class IfUsed = void>
class messenger {
 public:
  messenger(std::unique_ptr<transport> wire, int rank, int size) : wire_{std::move(wire)}, rank_{rank}, size_{size} {}

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] transport& wire() const noexcept { return *wire_; }
  [[nodiscard]] bool is_broken() const noexcept { return breakage_.has_value(); }

  /// `option` names the limit in the error.
  void limit_waits(seconds limit, const char* option) noexcept {
    limit_ = limit;
    limit_name_ = option;
  }

  void send(int rank, std::span<const std::byte> bytes, channel lane = channel::collective) {
    transfer out{*wire_, transfer::to{rank}, lane, bytes};
    wait_for(rank, [&] { return out.is_done(); });
  }

  /// Returns the size of what arrived.
  std::size_t receive(int rank, std::span<std::byte> room, channel lane = channel::collective) {
    transfer in{*wire_, transfer::from{rank}, lane, room};
    wait_for(rank, [&] { return in.is_done(); });
    return in.size();
  }

  std::size_t exchange(int rank, std::span<const std::byte> bytes, std::span<std::byte> room) {
    transfer out{*wire_, transfer::to{rank}, channel::collective, bytes};
    transfer in{*wire_, transfer::from{rank}, channel::collective, room};
    wait_for(rank, [&] { return in.is_done() && out.is_done(); });
    return in.size();
  }

  template <class Condition>
  void wait_for(int rank, Condition is_over) {
    for (int spin = 0; spin < 100; ++spin) {
      if (is_over()) return;
    }
    for (const patience waiting; !is_over();) {
      if (const auto waited = waiting.pause()) look_for_trouble(rank, *waited);
    }
  }

  void require_unbroken() const {
    if (breakage_) throw replica_error{*breakage_};
  }

  /// Counts the collectives, so that a replica that has left fails only those that it never joined.
  void begin_collective() {
    require_unbroken();
    ++collectives_;
  }

  /// Tells the others that this replica will join no further collective.
  void announce_departure() {
    if (!breakage_) notify_all(collectives_);
  }

 private:
  /// A notice is the number of collectives that a replica joined before it left, or this answer to a roll call.
  static constexpr std::int64_t present = -1;

  struct departure {
    int rank;
    std::int64_t collectives;
  };

  void look_for_trouble(int awaited, seconds waited) {
    read_notices();
    if (departure_ && departure_->collectives < collectives_) {
      break_off(fmt::format("rank {} has left, and the other replicas need it", departure_->rank), departure_->rank);
    }
    if (waited >= limit_ || !answered_.empty()) call_roll(awaited, waited >= limit_);
  }

  [[noreturn]] void call_roll(int awaited, bool timed_out) {
    notify_all(present);
    answered_.push_back(rank_);
    const auto length = std::clamp(limit_, seconds{0.5}, seconds{2});
    for (const patience waiting; std::ssize(answered_) < size_ && waiting.pause().value_or(seconds{}) < length;) {
      read_notices();
    }
    std::vector<int> missing;
    for (int rank = 0; rank < size_; ++rank) {
      if (std::find(answered_.begin(), answered_.end(), rank) == answered_.end()) missing.push_back(rank);
    }
    const auto limit = fmt::format("{} s ({})", limit_.count(), limit_name_);
    if (!missing.empty()) {
      std::string ranks;
      for (const int rank : missing) ranks += fmt::format("{}rank {}", ranks.empty() ? "" : " and ", rank);
      break_off(fmt::format("{} did not answer within {}", ranks, limit), missing[0]);
    }
    if (timed_out) break_off(fmt::format("waited {} for rank {}, which is waiting too", limit, awaited), awaited);
    break_off(fmt::format("rank {} came too late: another replica gave up waiting after {}", rank_, limit), rank_);
  }

  [[noreturn]] void break_off(const std::string& message, int rank) {
    wire_->give_up();
    throw replica_error{breakage_.emplace(message, rank)};
  }

  void notify_all(std::int64_t notice) {
    auto& kept = notice == present ? answer_ : farewell_;
    kept = notice;
    for (int rank = 0; rank < size_; ++rank) {
      if (rank != rank_) notices_.emplace_back(*wire_, transfer::to{rank}, channel::notices, bytes_of(kept));
    }
  }

  void read_notices() {
    while (const auto next = wire_->peek(channel::notices)) {
      std::int64_t notice = 0;
      transfer in{*wire_, transfer::from{next->from}, channel::notices, bytes_of(notice)};
      while (!in.is_done()) std::this_thread::yield();
      if (notice == present) {
        answered_.push_back(next->from);
      } else if (!departure_ || notice < departure_->collectives) {
        departure_ = {next->from, notice};
      }
    }
  }

  std::unique_ptr<transport> wire_;
  int rank_;
  int size_;
  seconds limit_ = default_replica_timeout;
  const char* limit_name_ = "timeout";
  std::int64_t collectives_ = 0;
  std::vector<int> answered_;
  std::optional<departure> departure_;
  std::optional<replica_error> breakage_;
  std::int64_t answer_ = present;
  std::int64_t farewell_ = 0;
  std::list<transfer> notices_;
};

}  // namespace detail
}  // namespace hookline
