#pragma once

#include <hookline/replicas/aggregator.hpp>
#include <hookline/replicas/agreement.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The first gradients to reach the aggregator make each update. Every replica applies every update, so a late one
/// catches up to the same bits. They meet only to stop or to save, since a meeting waits for the slowest.
template <class IfUsed = void>
class quorum final : public agreement<> {
 public:
  quorum(council<>& group, quorum_rules rules, seconds timeout, std::string spelt_rules)
      : agreement<>{group, timeout, std::move(spelt_rules)}, rules_{rules} {
    group.wire().require_threads();
  }

  [[nodiscard]] std::int64_t dropped_gradients() const noexcept override { return dropped_; }

  [[nodiscard]] bool sit_out_until(std::int64_t step) override {
    joins_at_ = std::max(joins_at_, step);
    gives_up_at_ = steady_now() + run_->options.max_wait;
    return true;
  }
  [[nodiscard]] bool is_sitting_out() const noexcept override { return step_ < joins_at_ && !has_stopped(); }

 private:
  using kind = dispatch::kind;

  void restart() override {
    joins_at_ = 0;
    is_starting_ = true;
  }

  [[nodiscard]] std::int64_t aggregate(contribution<>& given) override {
    if (!submit(given)) {
      refuse_gradient(given);
      return step_ + 1;
    }
    for (bool was_applied = false;;) {
      const auto head = receive();
      if (head.what == kind::update && std::exchange(was_applied, true)) given.flatten();
      if (head.what == kind::halt || (head.what == kind::update && head.purpose != given.purpose().value())) {
        if (was_applied) given.flatten();
        learn_why_halted(given.purpose(), [&] { return given.description(); });
      }
      if (head.what == kind::update) {
        packed_numbers<>{message_.data() + sizeof head, given}.copy_to(given);
        given.apply(head.step);
        step_ = head.step;
      }
      if (head.meeting) call_meeting();
      if (head.meeting || !has_mail()) return step_;
    }
  }

  /// Returns false, and sends nothing, if the gradient is not finite.
  [[nodiscard]] bool submit(const contribution<>& given) {
    const auto size = sizeof(dispatch) + packed_numbers<>::bytes_for(given);
    message_.reserve(size);
    const packed_numbers<> numbers{message_.data() + sizeof(dispatch), given};
    numbers.copy_from(given);
    if (!can_be_summed(numbers.doubles.subspan(given.metrics.size()), rules_.quorum) ||
        !can_be_summed(numbers.floats, rules_.quorum)) {
      return false;
    }
    const bool is_late = has_mail();
    const dispatch head{.what = is_late ? kind::late : kind::gradient,
                        .meeting = holds_request(),
                        .purpose = given.purpose().value(),
                        .step = step_,
                        .doubles = numbers.doubles.size()};
    std::memcpy(message_.data(), &head, sizeof head);
    council_.require_unbroken();
    council_.send(0, {message_.data(), is_late ? sizeof head : size}, channel::to_aggregator);
    return true;
  }

  [[nodiscard]] bool has_mail() { return council_.wire().peek(channel::from_aggregator).has_value(); }

  [[nodiscard]] dispatch receive() {
    std::optional<arrival> next;
    council_.wait_for(0, [&] { return (next = council_.wire().peek(channel::from_aggregator)).has_value(); });
    message_.reserve(next->size);
    council_.receive(0, {message_.data(), next->size}, channel::from_aggregator);
    dispatch head{};
    std::memcpy(&head, message_.data(), sizeof head);
    dropped_ = head.dropped;
    has_read_halt_ = head.what == kind::halt;
    return head;
  }

  /// Some replica is in trouble, or the gradients differ, and a vote says which.
  [[noreturn]] void learn_why_halted(fingerprint purpose, council<>::description activity) {
    withdraw();
    static_cast<void>(council_.vote(ballot{purpose}, activity));
    fail("the gradients changed shape after step {}", step_);
  }

  void await_meeting() override {
    council_.limit_waits(forever, "max_wait");
    council_.wait_for(0, [&] { return has_mail() || run_->status.is_stopping() || steady_now() >= gives_up_at_; });
    council_.limit_waits(timeout_, "timeout");
    if (run_->status.is_stopping()) return leave();
    if (!has_mail()) {
      fail("waited {} s (max_wait) for the other replicas to reach step {}", run_->options.max_wait.count(), joins_at_);
    }
    if (receive().what == kind::halt) learn_why_halted(purpose_of(occasion::meeting), [] { return "is waiting"; });
    call_meeting();
  }

  /// A replica that sat out, or stopped with updates unread, takes the state of the one that has got furthest.
  void align() override {
    const auto last_step = run_->status.last_step().value_or(no_step);
    const auto reports = council_.gather(fmt::format("{}\n{}\n{}", step_, joins_at_, last_step));
    const auto plan = council_.broadcast(0, reports.empty() ? "" : plan_for(reports));
    std::string_view rest = plan;
    const auto furthest = take_number(rest);
    const auto source = static_cast<int>(take_number(rest));
    if (std::exchange(is_starting_, false)) {
      council_.is_drifting = true;
      has_read_halt_ = false;
    }
    if (source != no_rank) {
      const auto model = run_->state.front().state;
      const received_state<> state{
          council_.broadcast(source, source == council_.rank() ? encode_entries(entries_of(model)) : "")};
      if (step_ < furthest) state.restore_into(model, true);
      run_->status.set_global_step(step_ = furthest);
    }
    if (!rest.empty() && is_sitting_out()) fail("{}", rest);
  }

  /// The furthest step, the rank to copy from if any is behind, and any objection. It starts the aggregator too.
  [[nodiscard]] std::string plan_for(const std::vector<std::string>& reports) {
    std::vector<std::int64_t> steps;
    std::vector<std::int64_t> joins_at;
    auto last_step = no_step;
    for (std::string_view report : reports) {
      steps.push_back(take_number(report));
      joins_at.push_back(take_number(report));
      last_step = std::min(last_step, take_number(report));
    }
    const auto furthest = std::max_element(steps.begin(), steps.end());
    const bool are_level = std::count(steps.begin(), steps.end(), *furthest) == std::ssize(steps);
    auto plan = fmt::format("{}\n{}\n", *furthest, are_level ? no_rank : furthest - steps.begin());
    const auto active = std::count_if(joins_at.begin(), joins_at.end(), [&](auto step) { return step <= *furthest; });
    if (active < rules_.quorum) {
      plan += fmt::format("this replica cannot wait: an update needs {} replicas, and that leaves {}", rules_.quorum,
                          active);
    }
    if (is_starting_) {
      if (aggregator_) council_.wait_for(0, [this] { return aggregator_->is_over(); });
      aggregator_.emplace(council_.wire(), rules_, step_, last_step, dropped_, std::move(joins_at));
    }
    return plan;
  }

  [[nodiscard]] static std::int64_t take_number(std::string_view& lines) {
    return parse_number<std::int64_t>(take_line(lines)).value_or(0);
  }

  void withdraw() override {
    if (!std::exchange(council_.is_drifting, false)) return;
    dispatch goodbye{kind::goodbye};
    council_.require_unbroken();
    council_.send(0, bytes_of(goodbye), channel::to_aggregator);
    while (!has_read_halt_) static_cast<void>(receive());
  }

  void retire() noexcept override {
    const auto deadline = steady_now() + timeout_;
    for (const patience waiting; aggregator_ && !aggregator_->is_over() && !council_.is_broken(); waiting.pause()) {
      if (steady_now() > deadline) break;
    }
    aggregator_.reset();
    council_.is_drifting = false;
  }

  quorum_rules rules_;
  byte_buffer message_;
  std::int64_t dropped_ = 0;
  std::int64_t joins_at_ = 0;
  seconds gives_up_at_ = forever;
  bool is_starting_ = false;
  bool has_read_halt_ = false;
  std::optional<aggregator<>> aggregator_;
};

}  // namespace hookline::detail
