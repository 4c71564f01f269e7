#pragma once

#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/reducer.hpp>
#include <hookline/replicas/detail/state_transfer.hpp>
#include <hookline/session/consensus.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// How replicas start, stop, save and fail together. Its reducer turns their gradients into updates.
///
/// A replica that needs a decision flags its next gradient, and all of them reach a barrier at the boundary after that
/// update. One that cannot take another step reports its fault in whichever all-reduce the others enter next.
class agreement final : public consensus {
 public:
  /// `rules` spells the options that must be the same on every replica.
  agreement(communicator& group, std::unique_ptr<reducer> updates, seconds timeout, std::string rules)
      : communicator_{group}, reducer_{std::move(updates)}, timeout_{timeout}, rules_{std::move(rules)} {}

  /// Whether it has joined the run that has these very options.
  [[nodiscard]] bool serves(const session_options& options) const noexcept {
    return run_ && &run_->options == &options;
  }

  void join(const local_run& run) override {
    if (run_) fail("a sync_replicas_optimizer serves one session at a time, through one hook");
    run_.emplace(run);
    has_started_ = has_stopped_ = has_failed_ = false;
    communicator_.limit_waits(run.options.max_wait, "max_wait");
  }

  /// Returns the global step that the replica has reached.
  [[nodiscard]] std::int64_t contribute(contribution& given, std::int64_t number) {
    if (number != reducer_->step() + 1) refuse_step();
    given.flatten();
    return reducer_->reduce(given);
  }

  [[nodiscard]] std::int64_t dropped_gradients() const noexcept { return reducer_->dropped_gradients(); }

  /// Whether the same updates are made whatever the timing.
  [[nodiscard]] bool repeats_exactly() const noexcept { return reducer_->repeats_exactly(); }

  [[nodiscard]] replica_id id() const noexcept override { return {communicator_.rank(), communicator_.size()}; }
  [[nodiscard]] bool has_stopped() const noexcept override { return has_stopped_; }

  [[nodiscard]] origin share_start(const origin& own, bool resize) override {
    const bool is_chief = communicator_.rank() == 0;
    std::optional<tensor_file> file;
    if (communicator_.size() > 1 && !own.checkpoint.empty()) file.emplace(own.checkpoint);
    const bool has_all = file && checkpoint_metadata_of(file->metadata()).replicas == communicator_.size();
    const auto& parts = run_->state;
    // What the replicas share comes from the chief's memory, where this launch's edits have taken effect.
    auto live = is_chief && communicator_.size() > 1 ? encode_entries_except(parts, placement::per_replica) : "";

    auto signature = signature_of(operation::start);
    for (const char letter : rules_) signature.add(letter);
    static_cast<void>(
        communicator_.all_reduce(collective_header{signature}, [this] { return "is starting\nhas " + rules_; }));
    const auto received = broadcast(
        communicator_, 0, fmt::format("{}\n{}\n{}\n{}", own.step, own.is_branch, has_all, own.checkpoint.native()));
    std::string_view rest = received;
    const auto step = parse_number<std::int64_t>(take_line(rest)).value_or(0);
    const bool is_branch = take_line(rest) == "true";
    received_state state{broadcast(communicator_, 0, std::move(live)), {}, take_line(rest) == "true"};
    if (state.has_own)
      state.own = scatter_own_entries(communicator_, file ? file->entries() : std::span<const state_entry>{});

    has_started_ = true;
    has_failed_ = false;
    reducer_->start(*run_, step);
    if (!is_chief && rest.empty() && run_->options.initialise) run_->options.initialise();
    if (!is_chief) state.restore_into(state_ref{parts}, resize || !rest.empty());
    return {step, rest, is_branch};
  }

  [[nodiscard]] decision decide(bool can_save) override {
    if (!has_stopped_) {
      if (!is_sound(run_->status.reason())) {
        leave();
        return decision::postponed;
      }
      if (reducer_->bad_gradient()) std::rethrow_exception(reducer_->bad_gradient());
      if (run_->status.global_step() != reducer_->step()) refuse_step();
      if (!reach_barrier()) return decision::postponed;
    }
    auto mine = own_header(operation::barrier);
    mine.set(collective_header::wants_save, run_->status.wants_save());
    mine.set(collective_header::can_save, can_save);
    const auto merged = communicator_.all_reduce(mine, [] { return "is between two steps"; });
    communicator_.limit_waits(timeout_, "timeout");
    adopt(merged);
    reducer_->align(has_stopped_);
    if (has_stopped_) reducer_->withdraw();
    const bool saves =
        merged.has(collective_header::wants_save) && merged.has(collective_header::can_save) && is_sound(merged.reason);
    return saves ? decision::save : decision::no_save;
  }

  [[nodiscard]] state_parts gather_own_state() override {
    auto own = communicator_.rank() == 0 ? "" : encode_entries_except(run_->state, placement::shared);
    adopt(communicator_.all_reduce(own_header(operation::save), [] { return "is saving"; }));
    return gathered_.gather_from(communicator_, std::move(own));
  }

  void sum(std::span<double> numbers) override {
    if (communicator_.is_drifting && !has_stopped_) return;
    const auto sums = communicator_.make_payload(numbers.size(), 0, 1);
    std::ranges::copy(numbers, sums.doubles.begin());
    const collective_header mine{signature_of(operation::sum).add(numbers.size())};
    static_cast<void>(communicator_.all_reduce(mine, [] { return "is summing metrics"; }, sums));
    std::ranges::copy(sums.doubles, numbers.begin());
  }

  void leave() override {
    if (has_stopped_) return;
    const auto thrown = share_error(std::make_exception_ptr(run_stopped{}));
    if (holds<run_stopped>(thrown)) return;
    already_shared_ = thrown;
    std::rethrow_exception(thrown);
  }

  [[nodiscard]] std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept override {
    if (thrown == std::exchange(already_shared_, nullptr)) return thrown;
    const auto bad_gradient = reducer_->take_bad_gradient();
    const bool hides_bad_gradient = bad_gradient && holds<end_of_input>(thrown) && is_sound(run_->status.reason());
    auto own = hides_bad_gradient ? bad_gradient : thrown;
    const auto what = fault_in(own);
    may_recover_ = false;
    try {
      auto received = communicator_.take_fault();
      const bool is_news = !received;
      reducer_->withdraw();
      if (is_news) received = report(own, what);
      settle(*received);
      const bool keeps_own = what == received->merged.worst_fault() && !holds<end_of_input>(own);
      return keeps_own ? own : received->thrown;
    } catch (...) {
      return what == fault::error ? own : std::current_exception();
    }
  }

  [[nodiscard]] bool agree_to_recover(bool is_willing) noexcept override {
    if (!std::exchange(may_recover_, false)) return false;
    try {
      collective_header mine{signature_of(operation::recovery)};
      mine.set(collective_header::declines, !is_willing);
      return !communicator_.all_reduce(mine, [] { return "is recovering"; }).has(collective_header::declines);
    } catch (...) {
      log_error("{}", message_of(std::current_exception()));
      return false;
    }
  }

  [[nodiscard]] bool sit_out_until(std::int64_t step) override {
    reducer_->sit_out_until(step);
    return true;
  }

  [[nodiscard]] bool is_sitting_out() const noexcept override { return !has_stopped_ && reducer_->is_sitting_out(); }

  void close(const std::exception_ptr& own_error) override {
    std::exception_ptr received;
    try {
      received = await_closing(own_error);
    } catch (...) {
      received = std::current_exception();
    }
    reducer_->close();
    run_.reset();
    if (received && !own_error) std::rethrow_exception(received);
  }

 private:
  /// Whether the replicas have a barrier at this boundary. One that sits out waits for their next.
  [[nodiscard]] bool reach_barrier() {
    if (reducer_->take_barrier()) return true;
    if (!is_sitting_out()) return false;
    if (!reducer_->await_barrier()) leave();
    return reducer_->take_barrier();
  }

  [[noreturn]] void refuse_step() const {
    fail("every step must call apply_gradients once, and after step {} one did not", reducer_->step());
  }

  [[nodiscard]] collective_header own_header(operation what) const noexcept {
    collective_header mine{signature_of(what)};
    mine.reason = run_->status.reason();
    mine.signal = static_cast<std::uint8_t>(run_->status.signal());
    return mine;
  }

  void adopt(const collective_header& merged) noexcept {
    if (merged.reason == stop_reason::none) return;
    if (merged.signal != 0) run_->status.interrupt(merged.signal);
    run_->status.request_stop(merged.reason);
    has_stopped_ = true;
  }

  [[nodiscard]] fault fault_in(const std::exception_ptr& thrown) const {
    if (holds<end_of_input>(thrown) && has_started_) {
      return is_sound(run_->status.reason()) ? fault::stop : fault::failed_stop;
    }
    return holds<recoverable_error>(thrown) ? fault::recoverable : fault::error;
  }

  [[nodiscard]] shared_fault report(const std::exception_ptr& own, fault what) {
    if (what == fault::stop && !holds<run_stopped>(own)) run_->status.request_stop(stop_reason::end_of_input);
    if (what == fault::stop && !run_->status.is_stopping()) run_->status.request_stop();
    const auto message = what == fault::failed_stop ? run_->status.message() : message_of(own);
    return communicator_.report(own_header(operation::report), what, message, own);
  }

  void settle(const shared_fault& received) {
    const auto worst = received.merged.worst_fault();
    adopt(received.merged);
    has_failed_ = worst == fault::recoverable || worst == fault::error;
    may_recover_ = worst == fault::recoverable && received.merged.reason == stop_reason::none;
    if (has_failed_) return;
    run_->status.set_global_step(reducer_->step());
    if (worst == fault::stop) return reducer_->align(has_stopped_);
    run_->status.fail(received.message);
  }

  /// Repeats an all-reduce until every replica is closing, and returns the first error of another that came up
  /// meanwhile.
  [[nodiscard]] std::exception_ptr await_closing(const std::exception_ptr& own_error) {
    if (communicator_.is_broken()) return nullptr;
    reducer_->withdraw();
    if (own_error && !has_failed_ && !communicator_.take_fault()) static_cast<void>(report(own_error, fault::error));
    for (std::exception_ptr first;;) {
      try {
        adopt(communicator_.all_reduce(own_header(operation::close), [] { return "is closing its session"; }));
        return first;
      } catch (...) {
        const auto received = communicator_.take_fault();
        if (!received) throw;
        if (!first) first = received->thrown;
      }
    }
  }

  communicator& communicator_;
  std::unique_ptr<reducer> reducer_;
  seconds timeout_;
  std::string rules_;
  std::optional<local_run> run_;
  gathered_state gathered_;
  std::exception_ptr already_shared_;
  bool has_started_ = false;
  bool has_stopped_ = false;
  bool has_failed_ = false;  ///< And every replica knows.
  bool may_recover_ = false;
};

}  // namespace hookline::detail
