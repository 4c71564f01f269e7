#pragma once

#include <hookline/replicas/detail/backoff.hpp>
#include <hookline/replicas/detail/transport.hpp>
#include <hookline/replicas/replica_error.hpp>
#include <hookline/replicas/replica_options.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Blocking messages, none of which waits for ever.
///
/// The rank that a replica waits for may itself be waiting for another. So whoever runs out of time pings the others:
/// every replica that is waiting answers, and the error names those that do not. After that the group is broken.
class point_to_point {
 public:
  point_to_point(std::unique_ptr<transport> link, int rank, int size)
      : link_{std::move(link)}, rank_{rank}, size_{size} {}

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] transport& link() const noexcept { return *link_; }
  [[nodiscard]] bool is_broken() const noexcept { return broken_by_.has_value(); }

  /// `option` names the limit in the error.
  void limit_waits(seconds limit, const char* option) noexcept {
    limit_ = limit;
    limit_name_ = option;
  }

  void send(int rank, outgoing_bytes sent, channel tag = channel::collective) {
    request out{*link_, request::to{rank}, tag, std::move(sent)};
    wait_for(rank, [&] { return out.is_done(); });
  }

  /// Returns the size of what arrived.
  std::size_t receive(int rank, std::span<std::byte> room, channel tag = channel::collective) {
    request in{*link_, request::from{rank}, tag, room};
    wait_for(rank, [&] { return in.is_done(); });
    return in.size();
  }

  std::size_t send_receive(int rank, outgoing_bytes sent, std::span<std::byte> room) {
    request out{*link_, request::to{rank}, channel::collective, std::move(sent)};
    request in{*link_, request::from{rank}, channel::collective, room};
    wait_for(rank, [&] { return in.is_done() && out.is_done(); });
    return in.size();
  }

  template <class Condition>
  void wait_for(int rank, Condition is_over) {
    for (int spin = 0; spin < 100; ++spin) {
      if (is_over()) return;
    }
    for (const backoff waiting; !is_over();) {
      if (const auto waited = waiting.pause()) check_peers(rank, *waited);
    }
  }

  void require_unbroken() const {
    if (broken_by_) throw replica_error{*broken_by_};
  }

  /// Counts the collectives, so that a replica that has left fails only those that it never joined.
  void begin_collective() {
    require_unbroken();
    ++collectives_;
  }

  /// Tells the others that this replica will join no further collective.
  void announce_departure() {
    if (!broken_by_ && !std::exchange(has_left_, true)) notify_all(collectives_);
  }

 private:
  /// A notice is the number of collectives that a replica joined before it left, or this value, which is both a ping
  /// and its answer.
  static constexpr std::int64_t present = -1;

  struct departure {
    int rank;
    std::int64_t collectives;
  };

  void check_peers(int awaited, seconds waited) {
    read_notices();
    if (departure_ && departure_->collectives < collectives_) {
      mark_broken(fmt::format("rank {} has left, and the other replicas need it", departure_->rank), departure_->rank);
    }
    if (waited >= limit_ || !answered_.empty()) find_unresponsive(awaited, waited >= limit_);
  }

  [[noreturn]] void find_unresponsive(int awaited, bool timed_out) {
    notify_all(present);
    answered_.push_back(rank_);
    const auto length = std::clamp(limit_, seconds{0.5}, seconds{2});
    for (const backoff waiting; std::ssize(answered_) < size_ && waiting.pause().value_or(seconds{}) < length;) {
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
      mark_broken(fmt::format("{} did not answer within {}", ranks, limit), missing[0]);
    }
    if (timed_out) mark_broken(fmt::format("waited {} for rank {}, which is waiting too", limit, awaited), awaited);
    mark_broken(fmt::format("rank {} came too late: another replica gave up waiting after {}", rank_, limit), rank_);
  }

  [[noreturn]] void mark_broken(const std::string& message, int rank) {
    link_->give_up(message);
    throw replica_error{broken_by_.emplace(message, rank)};
  }

  void notify_all(std::int64_t notice) {
    const auto kept = std::make_shared<std::int64_t>(notice);
    for (int rank = 0; rank < size_; ++rank) {
      if (rank != rank_)
        notices_.emplace_back(*link_, request::to{rank}, channel::notices, outgoing_bytes{bytes_of(*kept), kept});
    }
  }

  void read_notices() {
    while (const auto next = link_->probe(channel::notices)) {
      std::int64_t notice = 0;
      request in{*link_, request::from{next->from}, channel::notices, bytes_of(notice)};
      while (!in.is_done()) std::this_thread::yield();
      if (notice == present) {
        answered_.push_back(next->from);
      } else if (!departure_ || notice < departure_->collectives) {
        departure_ = {next->from, notice};
      }
    }
  }

  std::unique_ptr<transport> link_;
  int rank_;
  int size_;
  seconds limit_ = replica_options{}.timeout;
  const char* limit_name_ = "timeout";
  std::int64_t collectives_ = 0;
  bool has_left_ = false;
  std::vector<int> answered_;
  std::optional<departure> departure_;
  std::optional<replica_error> broken_by_;
  std::list<request> notices_;
};

}  // namespace hookline::detail
