#pragma once

#include <hookline/replicas/contribution.hpp>
#include <hookline/replicas/messenger.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Opens each message to or from the aggregator. A gradient's or an update's packed_numbers follow it.
struct dispatch {
  enum class kind : std::uint8_t {
    gradient,  ///< From a replica at `step`.
    late,      ///< In place of a gradient that its replica knows to be stale.
    goodbye,   ///< A replica's last message.
    update,    ///< The mean that makes `step`.
    go_on,     ///< A token: compute another gradient for the same update.
    meet,      ///< To a replica that sits out, in place of an update that a meeting follows.
    halt,      ///< The aggregator's last message.
  };

  kind what;
  bool meeting = false;  ///< Asks for one, or says that one follows this update.
  std::uint32_t purpose = 0;
  std::int64_t step = 0;
  std::int64_t dropped = 0;
  std::size_t doubles = 0;
};

struct quorum_rules {
  std::int64_t quorum;
  std::int64_t tokens;
  std::int64_t max_lag;
};

/// A thread on the chief that averages the first fresh gradients, and sends every replica every update in order. It
/// waits for no replica in particular, so the chief's own steps may be the slow ones.
template <class IfUsed = void>
class aggregator {
 public:
  /// `joins_at` has the step until which each replica sits out.
  aggregator(transport& wire, quorum_rules rules, std::int64_t step, std::int64_t last_step, std::int64_t dropped,
             std::vector<std::int64_t> joins_at)
      : wire_{wire},
        rules_{rules},
        step_{step},
        last_step_{last_step},
        last_meeting_{step},
        dropped_{dropped},
        joins_at_{std::move(joins_at)},
        heard_at_(joins_at_.size(), step),
        thread_{new_thread("aggregator", [this] { run(); })} {}
  aggregator(const aggregator&) = delete;
  ~aggregator() {
    is_over_ = true;
    thread_.join();
  }

  /// Whether every replica has said goodbye, and has all that was sent to it.
  [[nodiscard]] bool is_over() const noexcept { return is_over_; }

 private:
  using buffer = std::shared_ptr<byte_buffer>;

  struct parcel {
    parcel(transport& wire, int rank, buffer held, std::size_t size)
        : bytes{std::move(held)}, out{wire, transfer::to{rank}, channel::from_aggregator, {bytes->data(), size}} {}

    buffer bytes;
    transfer out;
  };

  [[nodiscard]] int replicas() const noexcept { return static_cast<int>(joins_at_.size()); }

  void run() noexcept {
    try {
      while (!is_over_ && (goodbyes_ < replicas() || !outbox_.empty())) {
        for (const patience idle; !is_over_ && !make_progress();) idle.pause();
      }
    } catch (...) {
      log_error("the aggregator failed: {}", message_of(std::current_exception()));
    }
    is_over_ = true;
  }

  [[nodiscard]] bool make_progress() {
    const auto sent = outbox_.remove_if([](parcel& posted) { return posted.out.is_done(); });
    if (const auto next = incoming_ ? std::nullopt : wire_.peek(channel::to_aggregator)) {
      sender_ = next->from;
      inbox_ = free_buffer(next->size);
      incoming_.emplace(wire_, transfer::from{sender_}, channel::to_aggregator, std::span{inbox_->data(), next->size});
    }
    if (!incoming_ || !incoming_->is_done()) return sent > 0;
    const auto size = incoming_->size();
    incoming_.reset();
    read(std::exchange(inbox_, nullptr), size);
    return true;
  }

  void read(const buffer& message, std::size_t size) {
    dispatch head{};
    std::memcpy(&head, message->data(), sizeof head);
    if (head.what == dispatch::kind::goodbye) ++goodbyes_;
    const bool is_fresh = head.what == dispatch::kind::gradient && head.step == step_ && terms_ < rules_.quorum;
    const bool clashes = is_fresh && terms_ > 0 && (head.purpose != first_.purpose || size != size_);
    if (goodbyes_ > 0 || clashes || has_halted_) return halt();

    heard_at_[sender_] = std::max(heard_at_[sender_], head.step);
    meeting_is_wanted_ |= head.meeting && head.step >= last_meeting_;
    if (is_fresh) {
      add(head, message, size);
    } else {
      ++dropped_;
    }
    if (terms_ == rules_.quorum && !is_too_far_ahead()) publish();
  }

  void add(const dispatch& head, const buffer& message, std::size_t size) {
    const auto numbers_in = [&](const buffer& bytes) {
      const auto floats = (size - sizeof head - (head.doubles * sizeof(double))) / sizeof(float);
      return packed_numbers<>{bytes->data() + sizeof head, head.doubles, floats};
    };
    if (++terms_ == 1) {
      first_ = head;
      sums_ = message;
      size_ = size;
    } else {
      numbers_in(sums_).add(numbers_in(message), terms_ == rules_.quorum ? 1 / static_cast<double>(terms_) : 1);
    }
    if (terms_ < std::min(rules_.quorum, rules_.tokens + 1)) post(sender_, dispatch::kind::go_on);
  }

  /// Updates are kept until the slowest replica has them, so their number must be bounded.
  [[nodiscard]] bool is_too_far_ahead() const noexcept {
    for (int rank = 0; rank < replicas(); ++rank) {
      if (joins_at_[rank] <= step_ && step_ - heard_at_[rank] >= rules_.max_lag) return true;
    }
    return false;
  }

  void publish() {
    ++step_;
    const bool someone_joins = std::find(joins_at_.begin(), joins_at_.end(), step_) != joins_at_.end();
    const bool meeting = std::exchange(meeting_is_wanted_, false) || someone_joins || step_ == last_step_;
    const dispatch head{dispatch::kind::update, meeting, first_.purpose, step_, dropped_};
    std::memcpy(sums_->data(), &head, sizeof head);
    for (int rank = 0; rank < replicas(); ++rank) {
      if (joins_at_[rank] < step_) {
        outbox_.emplace_back(wire_, rank, sums_, size_);
      } else if (meeting) {
        post(rank, dispatch::kind::meet);
      }
    }
    if (meeting) heard_at_.assign(heard_at_.size(), last_meeting_ = step_);
    sums_.reset();
    terms_ = 0;
  }

  void halt() {
    if (std::exchange(has_halted_, true)) return;
    for (int rank = 0; rank < replicas(); ++rank) post(rank, dispatch::kind::halt);
  }

  void post(int rank, dispatch::kind what) {
    const dispatch head{.what = what, .dropped = dropped_};
    auto bytes = std::make_shared<byte_buffer>();
    bytes->reserve(sizeof head);
    std::memcpy(bytes->data(), &head, sizeof head);
    outbox_.emplace_back(wire_, rank, std::move(bytes), sizeof head);
  }

  [[nodiscard]] buffer free_buffer(std::size_t size) {
    const auto idle = std::find_if(pool_.begin(), pool_.end(), [](const buffer& one) { return one.use_count() == 1; });
    auto chosen = idle != pool_.end() ? *idle : pool_.emplace_back(std::make_shared<byte_buffer>());
    chosen->reserve(size);
    return chosen;
  }

  transport& wire_;
  quorum_rules rules_;
  std::int64_t step_;
  std::int64_t last_step_;
  std::int64_t last_meeting_;
  std::int64_t dropped_;
  std::vector<std::int64_t> joins_at_;
  std::vector<std::int64_t> heard_at_;  ///< The step that each replica is known to have reached.
  bool meeting_is_wanted_ = false;
  bool has_halted_ = false;
  int goodbyes_ = 0;

  // The update in the making.
  dispatch first_{};
  buffer sums_;
  std::size_t size_ = 0;
  std::int64_t terms_ = 0;

  std::vector<buffer> pool_;
  buffer inbox_;
  int sender_ = 0;
  std::optional<transfer> incoming_;
  std::list<parcel> outbox_;
  std::atomic<bool> is_over_ = false;
  std::thread thread_;
};

}  // namespace hookline::detail
