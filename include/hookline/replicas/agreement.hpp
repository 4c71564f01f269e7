#pragma once

#include <hookline/checkpoint/metadata.hpp>
#include <hookline/replicas/contribution.hpp>
#include <hookline/replicas/council.hpp>
#include <hookline/replicas/shared_state.hpp>
#include <hookline/session/consensus.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace hookline::detail {

/// How replicas start, stop, save and fail together. A derived class turns their gradients into updates.
///
/// A replica that needs a decision flags its next gradient, and all of them meet at the boundary after that update. One
/// that cannot take another step reports its trouble to whichever vote the others enter next.
template <class IfUsed = void>
class agreement : public consensus {
 public:
  virtual ~agreement() = default;

  [[nodiscard]] bool has_joined() const noexcept { return run_.has_value(); }

  void join(const local_run& run) final {
    if (run_) fail("a sync_replicas_optimizer serves one session at a time, through one hook");
    run_.emplace(run);
    has_started_ = has_stopped_ = has_failed_ = false;
    council_.limit_waits(run.options.max_wait, "max_wait");
  }

  /// Returns the global step that the replica has reached.
  [[nodiscard]] std::int64_t contribute(contribution<>& given, std::int64_t number) {
    if (number != step_ + 1) refuse_step();
    given.flatten();
    return aggregate(given);
  }

  [[nodiscard]] virtual std::int64_t dropped_gradients() const noexcept { return 0; }

  [[nodiscard]] replica_id id() const noexcept final { return {council_.rank(), council_.size()}; }
  [[nodiscard]] bool has_stopped() const noexcept final { return has_stopped_; }

  [[nodiscard]] origin share_start(const origin& own, bool resize) final {
    const bool is_chief = council_.rank() == 0;
    std::optional<tensor_file> file;
    if (council_.size() > 1 && !own.checkpoint.empty()) file.emplace(own.checkpoint);
    const bool has_all = file && checkpoint_metadata_of(file->metadata()).replicas == council_.size();
    const auto& parts = run_->state;
    auto live = is_chief && !has_all && council_.size() > 1 ? encode_entries(entries_of(parts)) : "";

    auto purpose = purpose_of(occasion::start);
    for (const char letter : rules_) purpose.add(letter);
    static_cast<void>(council_.vote(ballot{purpose}, [this] { return "is starting\nhas " + rules_; }));
    const auto heard = council_.broadcast(0, fmt::format("{}\n{}\n{}", own.step, has_all, own.checkpoint.native()));
    std::string_view rest = heard;
    step_ = parse_number<std::int64_t>(take_line(rest)).value_or(0);
    const auto state = take_line(rest) == "true"
                           ? scatter_checkpoint(council_, file ? file->entries() : std::span<const state_entry>{})
                           : received_state<>{council_.broadcast(0, std::move(live))};

    has_started_ = meeting_is_due_ = true;
    has_failed_ = false;
    restart();
    if (!is_chief && rest.empty() && run_->options.initialise) run_->options.initialise();
    if (!is_chief) state.restore_into(state_ref{parts}, resize);
    return {step_, rest};
  }

  [[nodiscard]] decision decide(bool can_save) final {
    if (!has_stopped_) {
      if (!is_sound(run_->status.reason())) {
        leave();
        return decision::postponed;
      }
      if (bad_gradient_) std::rethrow_exception(bad_gradient_);
      if (run_->status.global_step() != step_) refuse_step();
      if (!meeting_is_due_ && is_sitting_out()) await_meeting();
      if (!std::exchange(meeting_is_due_, false)) return decision::postponed;
    }
    auto mine = own_ballot(occasion::meeting);
    mine.set(ballot::wants_save, run_->status.wants_save());
    mine.set(ballot::can_save, can_save);
    const auto votes = council_.vote(mine, [] { return "is between two steps"; });
    council_.limit_waits(timeout_, "timeout");
    adopt(votes);
    align();
    if (has_stopped_) withdraw();
    const bool saves = votes.has(ballot::wants_save) && votes.has(ballot::can_save) && is_sound(votes.reason);
    return saves ? decision::save : decision::no_save;
  }

  [[nodiscard]] state_parts gather_own_state() final {
    auto own = council_.rank() == 0 ? "" : encode_own_entries(run_->state);
    adopt(council_.vote(own_ballot(occasion::save), [] { return "is saving"; }));
    return gathered_.gather(council_, std::move(own));
  }

  void leave() final {
    if (has_stopped_) return;
    const auto thrown = share_error(std::make_exception_ptr(run_stopped{}));
    if (holds<run_stopped>(thrown)) return;
    already_shared_ = thrown;
    std::rethrow_exception(thrown);
  }

  [[nodiscard]] std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept final {
    if (thrown == std::exchange(already_shared_, nullptr)) return thrown;
    const auto bad_gradient = std::exchange(bad_gradient_, nullptr);
    const bool hides_bad_gradient = bad_gradient && holds<end_of_input>(thrown) && is_sound(run_->status.reason());
    auto own = hides_bad_gradient ? bad_gradient : thrown;
    const auto what = trouble_in(own);
    may_recover_ = false;
    try {
      auto heard = council_.take_verdict();
      const bool is_news = !heard;
      withdraw();
      if (is_news) heard = report(own, what);
      settle(*heard);
      const bool keeps_own = what == heard->votes.worst_trouble() && !holds<end_of_input>(own);
      return keeps_own ? own : heard->thrown;
    } catch (...) {
      return what == trouble::error ? own : std::current_exception();
    }
  }

  [[nodiscard]] bool agree_to_recover(bool is_willing) noexcept final {
    if (!std::exchange(may_recover_, false)) return false;
    try {
      ballot mine{purpose_of(occasion::recovery)};
      mine.set(ballot::objects, !is_willing);
      return !council_.vote(mine, [] { return "is recovering"; }).has(ballot::objects);
    } catch (...) {
      log_error("{}", message_of(std::current_exception()));
      return false;
    }
  }

  void close(const std::exception_ptr& own_error) final {
    std::exception_ptr heard;
    try {
      heard = await_closing(own_error);
    } catch (...) {
      heard = std::current_exception();
    }
    retire();
    run_.reset();
    if (heard && !own_error) std::rethrow_exception(heard);
  }

 protected:
  /// `rules` spells the options that must be the same on every replica.
  agreement(council<>& group, seconds timeout, std::string rules)
      : council_{group}, timeout_{timeout}, rules_{std::move(rules)} {}

  /// Applies every update that is ready, and returns the global step to report.
  [[nodiscard]] virtual std::int64_t aggregate(contribution<>& given) = 0;
  /// Forgets what was contributed before a recovery.
  virtual void restart() = 0;
  /// Blocks a replica that sits out until a meeting is due.
  virtual void await_meeting() {}
  /// Brings all replicas to one step. They all call it after the same vote.
  virtual void align() {}
  /// Contributes nothing more until the next start.
  virtual void withdraw() {}
  virtual void retire() noexcept {}

  [[nodiscard]] bool holds_request() const noexcept { return run_->status.wants_save() || run_->status.is_stopping(); }
  void call_meeting() noexcept {
    meeting_is_due_ = true;
    run_->status.wake();
  }
  /// The error waits for the end of the step, so that a guard on the loss can choose another response first.
  void refuse_gradient(const contribution<>& given) {
    bad_gradient_ = given.non_finite(step_ + 1, council_.rank());
    run_->status.wake();
  }

  council<>& council_;
  std::optional<local_run> run_;
  seconds timeout_;
  std::int64_t step_ = 0;  ///< Of the last update applied here.

 private:
  [[noreturn]] void refuse_step() const {
    fail("every step must call apply_gradients once, and after step {} one did not", step_);
  }

  [[nodiscard]] ballot own_ballot(occasion what) const noexcept {
    ballot mine{purpose_of(what)};
    mine.reason = run_->status.reason();
    mine.signal = static_cast<std::uint8_t>(run_->status.signal());
    return mine;
  }

  void adopt(const ballot& votes) noexcept {
    if (votes.reason == stop_reason::none) return;
    if (votes.signal != 0) run_->status.interrupt(votes.signal);
    run_->status.request_stop(votes.reason);
    has_stopped_ = true;
  }

  [[nodiscard]] trouble trouble_in(const std::exception_ptr& thrown) const {
    if (holds<end_of_input>(thrown) && has_started_) {
      return is_sound(run_->status.reason()) ? trouble::stop : trouble::failed_stop;
    }
    return holds<recoverable_error>(thrown) ? trouble::recoverable : trouble::error;
  }

  [[nodiscard]] verdict report(const std::exception_ptr& own, trouble what) {
    if (what == trouble::stop && !holds<run_stopped>(own)) run_->status.request_stop(stop_reason::end_of_input);
    if (what == trouble::stop && !run_->status.is_stopping()) run_->status.request_stop();
    const auto message = what == trouble::failed_stop ? run_->status.message() : message_of(own);
    return council_.report(own_ballot(occasion::trouble), what, message, own);
  }

  void settle(const verdict& heard) {
    const auto worst = heard.votes.worst_trouble();
    adopt(heard.votes);
    has_failed_ = worst == trouble::recoverable || worst == trouble::error;
    may_recover_ = worst == trouble::recoverable && heard.votes.reason == stop_reason::none;
    if (has_failed_) return;
    run_->status.set_global_step(step_);
    if (worst == trouble::stop) return align();
    run_->status.fail(heard.message);
  }

  /// Votes until every replica is closing, and returns the first error of another that came up meanwhile.
  [[nodiscard]] std::exception_ptr await_closing(const std::exception_ptr& own_error) {
    if (council_.is_broken()) return nullptr;
    withdraw();
    if (own_error && !has_failed_ && !council_.take_verdict()) static_cast<void>(report(own_error, trouble::error));
    for (std::exception_ptr first;;) {
      try {
        adopt(council_.vote(own_ballot(occasion::close), [] { return "is closing its session"; }));
        return first;
      } catch (...) {
        const auto heard = council_.take_verdict();
        if (!heard) throw;
        if (!first) first = heard->thrown;
      }
    }
  }

  std::string rules_;
  gathered_state<> gathered_;
  std::exception_ptr bad_gradient_;
  std::exception_ptr already_shared_;
  bool has_started_ = false;
  bool meeting_is_due_ = false;
  bool has_stopped_ = false;
  bool has_failed_ = false;  ///< And every replica knows.
  bool may_recover_ = false;
};

}  // namespace hookline::detail
