#pragma once

#include <hookline/replicas/detail/aggregator.hpp>
#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/packed_numbers.hpp>
#include <hookline/replicas/detail/reducer.hpp>
#include <hookline/replicas/detail/state_transfer.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The first gradients to reach the aggregator make each update. Every replica applies every update, so a late one
/// catches up to the same bits. They have a barrier only to stop, save or evaluate, since it waits for the slowest.
class aggregating_reducer final : public reducer {
 public:
  aggregating_reducer(communicator& group, aggregation_rules rules, seconds timeout)
      : communicator_{group}, rules_{rules}, timeout_{timeout} {
    group.link().allow_threads();
  }

  [[nodiscard]] bool repeats_exactly() const noexcept override { return false; }
  [[nodiscard]] std::int64_t dropped_gradients() const noexcept override { return dropped_; }

  void sit_out_until(std::int64_t last) override {
    joins_at_ = std::max(joins_at_, last);
    gives_up_at_ = steady_now() + run().options.max_wait;
  }
  [[nodiscard]] bool is_sitting_out() const noexcept override { return step() < joins_at_; }

 private:
  using kind = aggregator_header::kind;

  void restart() override {
    joins_at_ = 0;
    is_starting_ = true;
  }

  [[nodiscard]] std::int64_t reduce(contribution& given) override {
    if (!submit(given)) {
      refuse_gradient(given, communicator_.rank());
      return step() + 1;
    }
    for (bool was_applied = false;;) {
      const auto head = receive();
      if (head.what == kind::update && std::exchange(was_applied, true)) given.flatten();
      if (head.what == kind::halt || (head.what == kind::update && head.signature != given.signature().value())) {
        if (was_applied) given.flatten();
        learn_why_halted(given.signature(), [&] { return given.description(); });
      }
      if (head.what == kind::update) {
        head.weight.require_comparable();
        packed_numbers{message_->data() + sizeof head, given}.copy_to(given);
        given.apply(head.step);
        set_step(head.step);
      }
      if (head.barrier) schedule_barrier();
      if (head.states_differ) suspect_drift();
      // The next update would be made with this step's feeds, such as its learning rate, so it waits for its own.
      if (head.barrier || (was_applied && given.has_feeds) || !has_message()) return step();
    }
  }

  /// Returns false, and sends nothing, if the gradient is not finite.
  [[nodiscard]] bool submit(const contribution& given) {
    const auto size = sizeof(aggregator_header) + packed_numbers::bytes_for(given);
    message_->reserve(size);
    const packed_numbers numbers{message_->data() + sizeof(aggregator_header), given};
    numbers.copy_from(given);
    if (!can_be_summed(numbers.doubles.subspan(given.metrics.size()), rules_.to_aggregate) ||
        !can_be_summed(numbers.floats, rules_.to_aggregate)) {
      return false;
    }
    const bool is_late = has_message();
    const aggregator_header head{.what = is_late ? kind::late : kind::gradient,
                                 .barrier = has_request(),
                                 .signature = given.signature().value(),
                                 .step = step(),
                                 .doubles = numbers.doubles.size(),
                                 .weight = given.weight,
                                 .state_checksum = take_checksum()};
    std::memcpy(message_->data(), &head, sizeof head);
    communicator_.require_unbroken();
    communicator_.send(0, {{message_->data(), is_late ? sizeof head : size}, message_}, channel::to_aggregator);
    return true;
  }

  [[nodiscard]] bool has_message() { return communicator_.link().probe(channel::from_aggregator).has_value(); }

  [[nodiscard]] aggregator_header receive() {
    std::optional<message_status> next;
    communicator_.wait_for(0,
                           [&] { return (next = communicator_.link().probe(channel::from_aggregator)).has_value(); });
    message_->reserve(next->size);
    communicator_.receive(0, {message_->data(), next->size}, channel::from_aggregator);
    aggregator_header head{};
    std::memcpy(&head, message_->data(), sizeof head);
    dropped_ = head.dropped;
    has_read_halt_ = head.what == kind::halt;
    return head;
  }

  /// Some replica has a fault, or the gradients differ, and an all-reduce says which.
  [[noreturn]] void learn_why_halted(fingerprint signature, communicator::description activity) {
    withdraw();
    static_cast<void>(communicator_.all_reduce(collective_header{signature}, activity));
    fail("the gradients changed shape after step {}", step());
  }

  [[nodiscard]] bool await_barrier() override {
    communicator_.limit_waits(forever, "max_wait");
    communicator_.wait_for(0,
                           [&] { return has_message() || run().status.is_stopping() || steady_now() >= gives_up_at_; });
    communicator_.limit_waits(timeout_, "timeout");
    if (run().status.is_stopping()) return false;
    if (!has_message()) {
      fail("waited {} s (max_wait) for the other replicas to reach step {}", run().options.max_wait.count(), joins_at_);
    }
    if (receive().what == kind::halt) learn_why_halted(signature_of(operation::barrier), [] { return "is waiting"; });
    schedule_barrier();
    return true;
  }

  /// A replica that sat out, or stopped with updates unread, takes the model and the hooks' state from the one that has
  /// got furthest.
  void align(bool have_stopped) override {
    const auto last_step = run().status.last_step().value_or(no_step);
    const auto reports = gather(communicator_, fmt::format("{}\n{}\n{}", step(), joins_at_, last_step));
    const auto plan = broadcast(communicator_, 0, reports.empty() ? "" : plan_for(reports));
    std::string_view rest = plan;
    const auto furthest = take_number(rest);
    const auto source = static_cast<int>(take_number(rest));
    if (std::exchange(is_starting_, false)) {
      communicator_.is_drifting = true;
      has_read_halt_ = false;
    }
    if (source != no_rank) {
      auto parts = run().state;
      std::erase_if(parts, [](const state_part& part) { return part.prefix.starts_with("hookline/session/"); });
      const received_state state{
          broadcast(communicator_, source, source == communicator_.rank() ? encode_entries(entries_of(parts)) : "")};
      if (step() < furthest) state.restore_into(parts, true);
      set_step(furthest);
      run().status.set_global_step(furthest);
    }
    if (!rest.empty() && is_sitting_out() && !have_stopped) fail("{}", rest);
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
    const auto active = std::count_if(joins_at.begin(), joins_at.end(), [&](auto joins) { return joins <= *furthest; });
    if (active < rules_.to_aggregate) {
      plan += fmt::format("this replica cannot wait: an update needs {} replicas, and that leaves {}",
                          rules_.to_aggregate, active);
    }
    if (is_starting_) {
      if (aggregator_) communicator_.wait_for(0, [this] { return aggregator_->is_over(); });
      aggregator_.emplace(communicator_.link(), rules_, step(), last_step, dropped_, std::move(joins_at));
    }
    return plan;
  }

  [[nodiscard]] static std::int64_t take_number(std::string_view& lines) {
    return parse_number<std::int64_t>(take_line(lines)).value_or(0);
  }

  void withdraw() override {
    if (!std::exchange(communicator_.is_drifting, false)) return;
    aggregator_header done{kind::done};
    communicator_.require_unbroken();
    communicator_.send(0, {bytes_of(done)}, channel::to_aggregator);
    while (!has_read_halt_) static_cast<void>(receive());
  }

  void close() noexcept override {
    const auto deadline = steady_now() + timeout_;
    for (const backoff waiting; aggregator_ && !aggregator_->is_over() && !communicator_.is_broken(); waiting.pause()) {
      if (steady_now() > deadline) break;
    }
    aggregator_.reset();
    communicator_.is_drifting = false;
  }

  communicator& communicator_;
  aggregation_rules rules_;
  seconds timeout_;
  std::shared_ptr<byte_buffer> message_ = std::make_shared<byte_buffer>();
  std::int64_t dropped_ = 0;
  std::int64_t joins_at_ = 0;
  seconds gives_up_at_ = forever;
  bool is_starting_ = false;
  bool has_read_halt_ = false;
  std::optional<aggregator> aggregator_;
};

}  // namespace hookline::detail
