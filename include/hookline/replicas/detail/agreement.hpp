#pragma once

#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/drift_check.hpp>
#include <hookline/replicas/detail/metric_exchange.hpp>
#include <hookline/replicas/detail/reducer.hpp>
#include <hookline/replicas/detail/state_transfer.hpp>
#include <hookline/replicas/detail/step_undo.hpp>
#include <hookline/session/consensus.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <bit>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// How replicas start, stop, save and fail together. Its reducer turns their gradients into updates.
///
/// A replica that needs a decision flags its next gradient, and all of them reach a barrier at the boundary after that
/// update. One that cannot take another step reports its fault in whichever all-reduce the others enter next.
class agreement final : public consensus {
 public:
  /// `rules` spells the options that must be the same on every replica.
  agreement(communicator& group, std::unique_ptr<reducer> updates, std::int64_t to_aggregate, seconds timeout,
            std::string rules)
      : communicator_{group},
        reducer_{std::move(updates)},
        to_aggregate_{to_aggregate},
        timeout_{timeout},
        rules_{std::move(rules)} {}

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
    auto& batch = run_->status.batch;
    given.flatten();
    given.weight = part_weight::of(std::exchange(batch.size, std::nullopt));
    batch.was_empty = given.weight.total == 0;
    if (batch.was_empty) {
      given.multiply_gradients(0);
      multiply(given.metrics, 0);
    }
    const auto reached = reducer_->reduce(given);
    batch.awaits_update = reached < number;
    return reached;
  }

  [[nodiscard]] std::int64_t dropped_gradients() const noexcept { return reducer_->dropped_gradients(); }

  [[nodiscard]] bool repeats_exactly() const noexcept override { return reducer_->repeats_exactly(); }

  [[nodiscard]] replica_id id() const noexcept override { return {communicator_.rank(), communicator_.size()}; }
  [[nodiscard]] std::int64_t gradients_per_update() const noexcept override { return to_aggregate_; }
  [[nodiscard]] bool needs_more_gradients() const noexcept override { return reducer_->needs_more_gradients(); }
  [[nodiscard]] bool is_meeting() const noexcept override { return has_stopped_ || reducer_->is_barrier_due(); }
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
        communicator_, 0, fmt::format("{}\n{}\n{}\n{}", own.step, own.is_branch, has_all, path_text(own.checkpoint)));
    std::string_view rest = received;
    const auto step = parse_number<std::int64_t>(take_line(rest)).value_or(0);
    const bool is_branch = take_line(rest) == "true";
    received_state state{broadcast(communicator_, 0, std::move(live)), {}, take_line(rest) == "true"};
    if (state.has_own)
      state.own = scatter_own_entries(communicator_, file ? file->entries() : std::span<const state_entry>{});

    has_started_ = true;
    has_failed_ = false;
    first_step_ = step;
    begun_step_ = 0;
    compared_step_ = no_step;
    has_met_ = false;
    needs_undo_.reset();
    metrics_.clear();
    reducer_->start(*run_, step);
    if (!is_chief && rest.empty() && run_->options.initialise) run_->options.initialise();
    if (!is_chief) state.restore_into(state_ref{parts}, resize || !rest.empty());
    return {step, as_path(rest), is_branch,
            !rest.empty() && communicator_.size() > 1 ? !state.has_own : own.had_other_replicas};
  }

  void begin_step() override {
    has_met_ = false;
    if (reducer_->take_roll_call()) {
      const collective_header present{signature_of(operation::roll_call)};
      static_cast<void>(communicator_.all_reduce(present, [] { return "is starting a step"; }));
    }
    if (communicator_.size() == 1) return;
    const auto taken = static_cast<std::uint64_t>(reducer_->step() - first_step_);
    if (taken <= early_checks_until && std::has_single_bit(taken)) {
      reducer_->carry_checksum(shared_checksums{model(), reducer_->step()}.combined());
    }
    begun_step_ = reducer_->step() + 1;
    // The batches of `train` are known to be there before a step starts. Any other step may turn out to be abandoned.
    if (!needs_undo_) {
      needs_undo_ =
          repeats_exactly() && !run_->status.batch.is_read_by_train && step_undo::first_own_entry(model()).has_value();
    }
    if (*needs_undo_) undo_.remember(model());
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
    const bool is_final = has_stopped_;
    const auto merged = meet("is between two steps", [&] {
      auto mine = own_header(operation::barrier);
      mine.set(collective_header::wants_save, run_->status.wants_save());
      mine.set(collective_header::can_save, can_save);
      mine.set(collective_header::states_differ, reducer_->take_suspicion());
      return mine;
    });
    communicator_.limit_waits(timeout_, "timeout");
    has_met_ = true;
    run_->status.request_meeting(false);
    adopt(merged);
    reducer_->align(has_stopped_);
    if (has_stopped_) reducer_->withdraw();
    if (!is_sound(merged.reason)) return decision::no_save;
    if (merged.has(collective_header::wants_save) && merged.has(collective_header::can_save)) return decision::save;
    if (merged.has(collective_header::states_differ) || (is_final && compared_step_ != reducer_->step())) {
      compare_states(true);
    }
    return decision::no_save;
  }

  [[nodiscard]] state_parts gather_own_state() override {
    adopt(meet("is saving", [this] { return own_header(operation::save, collective_header::gathers); }));
    return compare_and_gather(true);
  }

  void end_save() override {
    meet("has saved", [this] { return own_header(operation::saved); });
  }

  void sum(std::span<double> numbers) override {
    if (!can_meet()) {
      fail("with spare replicas or tokens, only a hook that has a cadence and `reports` can sum over the replicas");
    }
    meet("is summing over the replicas", [&] {
      auto mine = own_header(operation::sum, collective_header::sums);
      mine.sum_length = static_cast<std::uint32_t>(numbers.size());
      return mine;
    });
    communicator_.sum(numbers);
  }

  void report(reported_metrics metrics) override {
    metrics_.add(metrics);
    if (can_meet()) {
      auto mine = own_header(operation::metrics, collective_header::offers_metrics);
      mine.set(collective_header::is_between_steps);
      if (!communicator_.all_reduce(mine, [] { return "is reporting metrics"; }).has(collective_header::is_busy)) {
        // The watchers' requests belong to this step.
        if (!has_met_ && !is_meeting()) reducer_->schedule_barrier();
        return metrics_.share(communicator_, run_->hear);
      }
    }
    run_->status.request_meeting();
  }

  void leave() override {
    if (has_stopped_) return;
    const auto thrown = share_error(std::make_exception_ptr(run_stopped{}));
    if (holds<run_stopped>(thrown)) return;
    already_shared_ = thrown;
    std::rethrow_exception(thrown);
  }

  [[nodiscard]] std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept override {
    if (const auto shared = std::exchange(already_shared_, nullptr)) {
      if (thrown != shared) log_error("{}", message_of(thrown));  // The others have gone on with that one.
      return shared;
    }
    const auto bad_gradient = reducer_->take_bad_gradient();
    const bool hides_bad_gradient = bad_gradient && holds<end_of_input>(thrown) && is_sound(run_->status.reason());
    auto own = hides_bad_gradient ? bad_gradient : thrown;
    const auto what = fault_in(own);
    may_recover_ = false;
    try {
      auto received = communicator_.take_fault();
      const bool is_news = !received;
      reducer_->withdraw();
      if (is_news) received = report_fault(own, what);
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
  /// The shared state is compared after 1, 2, 4, ... steps of a launch, up to this many.
  static constexpr std::uint64_t early_checks_until = 16;

  [[nodiscard]] state_ref model() const noexcept { return run_->state.front().state; }

  /// Whether the others can be expected in a collective at this point.
  [[nodiscard]] bool can_meet() const noexcept { return !communicator_.is_drifting || is_meeting() || has_met_; }

  /// An all-reduce between two steps. Some replicas may first report metrics, take a sum or save, as where a hook runs
  /// on the chief alone, or where this replica sits out. It takes part in that, with nothing to add, and then asks
  /// `own` for its header again.
  collective_header meet(const char* activity, function_ref<collective_header()> own) {
    using enum collective_header::flag;
    for (bool is_suspect = false;;) {
      auto mine = own();
      mine.set(is_between_steps);
      mine.set(has_metrics, !metrics_.is_empty());
      mine.set(states_differ, is_suspect);
      const auto merged = communicator_.all_reduce(mine, [activity] { return activity; });
      is_suspect = mine.has(states_differ);
      if (merged.has(offers_metrics) || merged.has(has_metrics)) {
        if (!merged.has(is_busy)) metrics_.share(communicator_, run_->hear);
      } else if (merged.has(sums) && !mine.has(sums)) {
        std::vector<double> nothing(merged.sum_length);
        communicator_.sum(nothing);
      } else if (merged.has(gathers) && !merged.has(sums) && !mine.has(gathers)) {
        adopt(merged);
        static_cast<void>(compare_and_gather(false));
      } else {
        return merged;
      }
    }
  }

  /// Throws on every replica if their shared entries differ. One that is not at their step has nothing to compare.
  void compare_states(bool is_level) {
    if (communicator_.size() == 1) return;
    compared_step_ = reducer_->step();
    std::optional<shared_checksums> own;
    if (is_level && !has_abandoned_step()) own.emplace(model(), reducer_->step());
    collective_header mine{signature_of(operation::comparison)};
    mine.state_checksum = own ? own->combined() : 0;
    if (communicator_.all_reduce(mine, [] { return "is comparing states"; }).has(collective_header::states_differ)) {
      shared_checksums::refuse(communicator_, own ? &*own : nullptr);
    }
  }

  [[nodiscard]] state_parts compare_and_gather(bool is_level) {
    compare_states(is_level);
    const bool is_chief = communicator_.rank() == 0;
    return gathered_.gather_from(communicator_, is_chief ? "" : encode_entries_except(run_->state, placement::shared));
  }

  /// Whether this replica has begun a step that the run stopped short of.
  [[nodiscard]] bool has_abandoned_step() const noexcept { return has_stopped_ && begun_step_ > reducer_->step(); }

  void take_back_abandoned_step() {
    if (const auto unused = reducer_->unused_gradients(); unused > 0) {
      log_warning("rank {} has {} gradients for step {} that no update takes, since the run stopped within that step",
                  communicator_.rank(), unused, begun_step_);
    }
    if (!repeats_exactly()) return;
    const auto missed = needs_undo_.value_or(false) ? undo_.undo(model()) : step_undo::first_own_entry(model());
    if (!missed) return;
    log_warning("rank {} had begun step {} when the run stopped, and '{}' keeps whatever that step changed",
                communicator_.rank(), begun_step_, printable(*missed));
  }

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

  [[nodiscard]] collective_header own_header(operation what, collective_header::flag intent = {}) const noexcept {
    collective_header mine{signature_of(what)};
    mine.set(intent);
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

  [[nodiscard]] shared_fault report_fault(const std::exception_ptr& own, fault what) {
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
    if (worst != fault::stop) return run_->status.fail(received.message);
    if (has_abandoned_step()) take_back_abandoned_step();
    reducer_->align(has_stopped_);
  }

  /// Repeats an all-reduce until every replica is closing, and returns the first error of another that came up
  /// meanwhile.
  [[nodiscard]] std::exception_ptr await_closing(const std::exception_ptr& own_error) {
    if (communicator_.is_broken()) return nullptr;
    reducer_->withdraw();
    run_->hear = nullptr;  // The hooks have ended.
    metrics_.clear();
    if (own_error && !has_failed_ && !communicator_.take_fault())
      static_cast<void>(report_fault(own_error, fault::error));
    for (std::exception_ptr first;;) {
      try {
        adopt(meet("is closing its session", [this] { return own_header(operation::close); }));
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
  std::int64_t to_aggregate_;
  seconds timeout_;
  std::string rules_;
  std::optional<local_run> run_;
  gathered_state gathered_;
  metric_exchange metrics_;
  step_undo undo_;
  std::optional<bool> needs_undo_;
  std::int64_t first_step_ = 0;
  std::int64_t begun_step_ = 0;
  std::int64_t compared_step_ = no_step;
  std::exception_ptr already_shared_;
  bool has_started_ = false;
  bool has_met_ = false;  ///< Whether the replicas have had a barrier since their last step.
  bool has_stopped_ = false;
  bool has_failed_ = false;  ///< And every replica knows.
  bool may_recover_ = false;
};

}  // namespace hookline::detail
