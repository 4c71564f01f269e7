#pragma once

#include <hookline/replicas/detail/backoff.hpp>
#include <hookline/replicas/detail/packed_numbers.hpp>
#include <hookline/replicas/detail/transport.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Opens each message to or from the aggregator. A gradient's or an update's packed_numbers follow it.
struct aggregator_header {
  enum class kind : std::uint8_t {
    gradient,  ///< From a replica at `step`.
    late,      ///< In place of a gradient that its replica knows to be stale.
    done,      ///< A replica's last message.
    update,    ///< The mean that makes `step`.
    go_on,     ///< A token: compute another gradient for the same update.
    barrier,   ///< To a replica that sits out, in place of an update that a barrier follows.
    halt,      ///< The aggregator's last message.
  };

  kind what;
  bool barrier = false;  ///< Asks for one, or says that one follows this update.
  bool states_differ = false;
  std::uint32_t signature = 0;
  std::int64_t step = 0;
  std::int64_t dropped = 0;
  std::size_t doubles = 0;
  part_weight weight{};
  std::uint32_t state_checksum = 0;  ///< Of the replica's shared state at `step`, or 0.
};

struct aggregation_rules {
  std::int64_t to_aggregate;
  std::int64_t tokens;
  std::int64_t max_lag;
};

/// A thread on the chief that averages the first fresh gradients, and sends every replica every update in order. It
/// waits for no replica in particular, so the chief's own steps may be the slow ones.
class aggregator {
 public:
  /// `joins_at` has the step until which each replica sits out.
  aggregator(transport& link, aggregation_rules rules, std::int64_t step, std::int64_t last_step, std::int64_t dropped,
             std::vector<std::int64_t> joins_at)
      : link_{link},
        rules_{rules},
        step_{step},
        last_step_{last_step},
        last_barrier_{step},
        dropped_{dropped},
        joins_at_{std::move(joins_at)},
        known_steps_(joins_at_.size(), step),
        thread_{new_thread("aggregator", [this] { run(); })} {}
  aggregator(const aggregator&) = delete;
  ~aggregator() {
    is_over_ = true;
    thread_.join();
  }

  /// Whether every replica has sent its last message, and has all that was sent to it.
  [[nodiscard]] bool is_over() const noexcept { return is_over_; }

 private:
  using buffer = std::shared_ptr<byte_buffer>;

  struct pending_send {
    pending_send(transport& link, int rank, const buffer& held, std::size_t size)
        : out{link, request::to{rank}, channel::from_aggregator, {{held->data(), size}, held}} {}

    request out;
  };

  [[nodiscard]] int replicas() const noexcept { return static_cast<int>(joins_at_.size()); }

  void run() noexcept {
    try {
      while (!is_over_ && (replicas_done_ < replicas() || !sends_.empty())) {
        for (const backoff idle; !is_over_ && !make_progress();) idle.pause();
      }
    } catch (...) {
      log_error("the aggregator failed: {}", message_of(std::current_exception()));
    }
    is_over_ = true;
  }

  [[nodiscard]] bool make_progress() {
    const auto sent = sends_.remove_if([](pending_send& pending) { return pending.out.is_done(); });
    if (const auto next = incoming_ ? std::nullopt : link_.probe(channel::to_aggregator)) {
      sender_ = next->from;
      received_ = free_buffer(next->size);
      incoming_.emplace(link_, request::from{sender_}, channel::to_aggregator, std::span{received_->data(), next->size},
                        received_);
    }
    if (!incoming_ || !incoming_->is_done()) return sent > 0;
    const auto size = incoming_->size();
    incoming_.reset();
    read(std::exchange(received_, nullptr), size);
    return true;
  }

  void read(const buffer& message, std::size_t size) {
    aggregator_header head{};
    std::memcpy(&head, message->data(), sizeof head);
    if (head.what == aggregator_header::kind::done) ++replicas_done_;
    const bool is_fresh =
        head.what == aggregator_header::kind::gradient && head.step == step_ && terms_ < rules_.to_aggregate;
    const bool clashes = is_fresh && terms_ > 0 && (head.signature != first_.signature || size != size_);
    if (replicas_done_ > 0 || clashes || has_halted_) return halt();

    auto& known = known_steps_[static_cast<std::size_t>(sender_)];
    known = std::max(known, head.step);
    barrier_is_wanted_ |= head.barrier && head.step >= last_barrier_;
    if (head.state_checksum != 0) {
      states_differ_ |= checksums_.try_emplace(head.step, head.state_checksum).first->second != head.state_checksum;
    }
    if (is_fresh) {
      add(head, message, size);
    } else {
      ++dropped_;
    }
    if (terms_ == rules_.to_aggregate && !is_too_far_ahead()) publish();
  }

  void add(const aggregator_header& head, const buffer& message, std::size_t size) {
    const auto numbers_in = [&](const buffer& bytes) {
      const auto floats = (size - sizeof head - (head.doubles * sizeof(double))) / sizeof(float);
      return packed_numbers{bytes->data() + sizeof head, head.doubles, floats};
    };
    if (++terms_ == 1) {
      first_ = head;
      sums_ = message;
      size_ = size;
    } else {
      const auto factors = first_.weight.merge(head.weight);
      numbers_in(sums_).add(numbers_in(message), factors, terms_ == rules_.to_aggregate ? first_.weight.scale() : 1);
    }
    if (terms_ < std::min(rules_.to_aggregate, rules_.tokens + 1)) send(sender_, aggregator_header::kind::go_on);
  }

  /// Updates are kept until the slowest replica has them, so their number must be bounded.
  [[nodiscard]] bool is_too_far_ahead() const noexcept {
    for (int rank = 0; rank < replicas(); ++rank) {
      const auto place = static_cast<std::size_t>(rank);
      if (joins_at_[place] <= step_ && step_ - known_steps_[place] >= rules_.max_lag) return true;
    }
    return false;
  }

  void publish() {
    ++step_;
    const bool someone_joins = std::find(joins_at_.begin(), joins_at_.end(), step_) != joins_at_.end();
    const bool barrier =
        std::exchange(barrier_is_wanted_, false) || someone_joins || step_ == last_step_ || states_differ_;
    const aggregator_header head{.what = aggregator_header::kind::update,
                                 .barrier = barrier,
                                 .states_differ = std::exchange(states_differ_, false),
                                 .signature = first_.signature,
                                 .step = step_,
                                 .dropped = dropped_,
                                 .weight = first_.weight};
    std::memcpy(sums_->data(), &head, sizeof head);
    for (int rank = 0; rank < replicas(); ++rank) {
      if (joins_at_[static_cast<std::size_t>(rank)] < step_) {
        sends_.emplace_back(link_, rank, sums_, size_);
      } else if (barrier) {
        send(rank, aggregator_header::kind::barrier);
      }
    }
    if (barrier) known_steps_.assign(known_steps_.size(), last_barrier_ = step_);
    sums_.reset();
    terms_ = 0;
  }

  void halt() {
    if (std::exchange(has_halted_, true)) return;
    for (int rank = 0; rank < replicas(); ++rank) send(rank, aggregator_header::kind::halt);
  }

  void send(int rank, aggregator_header::kind what) {
    const aggregator_header head{.what = what, .dropped = dropped_};
    const auto bytes = std::make_shared<byte_buffer>();
    bytes->reserve(sizeof head);
    std::memcpy(bytes->data(), &head, sizeof head);
    sends_.emplace_back(link_, rank, bytes, sizeof head);
  }

  [[nodiscard]] buffer free_buffer(std::size_t size) {
    const auto idle = std::find_if(pool_.begin(), pool_.end(), [](const buffer& one) { return one.use_count() == 1; });
    auto chosen = idle != pool_.end() ? *idle : pool_.emplace_back(std::make_shared<byte_buffer>());
    chosen->reserve(size);
    return chosen;
  }

  transport& link_;
  aggregation_rules rules_;
  std::int64_t step_;
  std::int64_t last_step_;
  std::int64_t last_barrier_;
  std::int64_t dropped_;
  std::vector<std::int64_t> joins_at_;
  std::vector<std::int64_t> known_steps_;            ///< The step that each replica is known to have reached.
  std::map<std::int64_t, std::uint32_t> checksums_;  ///< By step. Replicas send only a few.
  bool states_differ_ = false;
  bool barrier_is_wanted_ = false;
  bool has_halted_ = false;
  int replicas_done_ = 0;

  // The update in the making.
  aggregator_header first_{};  ///< With the weight of all the terms.
  buffer sums_;
  std::size_t size_ = 0;
  std::int64_t terms_ = 0;

  std::vector<buffer> pool_;
  buffer received_;
  int sender_ = 0;
  std::optional<request> incoming_;
  std::list<pending_send> sends_;
  std::atomic<bool> is_over_ = false;
  std::thread thread_;
};

}  // namespace hookline::detail
