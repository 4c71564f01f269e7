#pragma once

// The saves of a boundary.

#include <hookline/session/detail/core.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void core::drain_requests() {
  bool has_saved = false;
  const bool sits_out = consensus_->is_sitting_out();
  do {
    has_saved = save_if_agreed(true);
  } while (consensus_->is_sitting_out());
  if (sits_out) schedule.recount_steps();
  schedule.stop_tracing();

  for (bool saved_again = true; saved_again || !deferred_.empty(); has_saved |= saved_again) {
    for (const auto& work : std::exchange(deferred_, {})) work();
    if (consensus_->id().count == 1) {
      saved_again = status.wants_save() && save_if_agreed(!has_saved);
    } else {
      // Replicas can save only where all of them meet, but the chief alone can add a score to what they have saved.
      saved_again = has_saved && !checkpoints.scores.empty() && save(std::exchange(checkpoints.scores, {}), false);
      if (saved_again) status.set_wants_save(false);
    }
  }
  for (const auto& late : std::exchange(checkpoints.scores, {})) {
    if (!checkpoints.files().is_open()) break;
    log_warning(
        "step {} gets no checkpoint for its score '{}', since the replicas did not meet there; give a score "
        "from a hook that is due on that step",
        status.global_step(), late.name);
  }
}

HOOKLINE_INLINE bool core::save_if_agreed(bool tells_hooks) {
  const bool wanted_save = status.wants_save();
  const auto decided = consensus_->decide(can_save());
  if (decided == consensus::decision::postponed) return false;
  const bool saves = decided == consensus::decision::save;
  const auto began = saves ? steady_now() : seconds{0};
  if (saves && tells_hooks) hooks.call_each<callback::before_save>();
  const bool is_extra = status.is_save_extra();
  if (saves || wanted_save) status.clear_save_requests();
  auto scores = std::exchange(checkpoints.scores, {});
  if (!saves) return false;
  checkpoints.others_state = consensus_->gather_own_state();
  const bool has_saved = save(std::move(scores), is_extra, steady_now() - began);
  if (has_saved && tells_hooks) hooks.call_each<callback::after_save>();
  consensus_->end_save();
  if (follows_chief() && !checkpoints.scores.empty()) status.set_wants_save(false);  // The chief adds those by itself.
  return has_saved;
}

HOOKLINE_INLINE bool core::save(std::vector<score> scores, bool is_extra, seconds time_spent) {
  if (!checkpoints.files().is_open() || !is_sound(status.reason())) return false;
  const trace_zone zone{schedule.zones(), "checkpoint"};
  // A resume does not repeat the steps before its checkpoint, so their summaries must be on disk first.
  const auto sync_summaries = [this] {
    for (auto* summaries : writers_) summaries->sync();
  };
  const auto log_checkpoint = [this, step = status.global_step()](const std::filesystem::path& path) {
    writer.log_checkpoint(path_text(path), step);
  };
  checkpoints.begin_save({.scores = std::move(scores),
                          .before_publish = sync_summaries,
                          .after_publish = log_checkpoint,
                          .replica = consensus_->id(),
                          .is_extra = is_extra && saver_ && schedule.counts_steps(*saver_),
                          .time_spent = time_spent},
                         pending_work());
  if (!hooks.any_has<callback::after_save>()) return true;
  checkpoints.finish_copy();
  checkpoints.files().wait();
  return true;
}

HOOKLINE_INLINE void core::save_ahead() {
  if (!can_postpone()) return;
  const bool is_due = status.wants_save() || (saver_ && hooks.is_pending(*saver_));
  std::array votes{is_due && can_save() && !hooks.any_has<callback::after_save>() ? 1.0 : 0.0};
  consensus_->sum(votes);
  if (votes[0] == 0) return;
  const auto began = steady_now();
  hooks.call_each<callback::before_save>();
  checkpoints.others_state = consensus_->gather_own_state();
  save({}, true, steady_now() - began);
}

HOOKLINE_INLINE void core::save_before_halting() {
  const auto why = status.reason();
  const bool would_come_again = why == stop_reason::step_limit || why == stop_reason::end_of_input;
  if (!checkpoints.allows_rollbacks || !would_come_again || awaits_loop_body_ || consensus_->id().count > 1) return;
  try {
    status.set_wants_save(true);
    drain_requests();
    checkpoints.finish_copy();
  } catch (const rollback&) {
    status.withdraw_stop(why);
    throw;
  }
}

HOOKLINE_INLINE bool core::can_save() const { return checkpoints.can_save(pending_work()); }

HOOKLINE_INLINE std::string core::pending_work() const {
  return hooks.pending_names().append(unfinished_at_ == status.global_step() ? finish_line : "");
}

}  // namespace hookline::detail
