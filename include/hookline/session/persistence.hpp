#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/session/control.hpp>
#include <hookline/session/replica_link.hpp>
#include <hookline/support/log.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace hookline::detail {

/// The part of a session that restores and saves.
class persistence : public session_control {
 protected:
  using session_control::session_control;
  ~persistence() = default;

  // What a save asks of the summary writer, perhaps on the checkpoint thread.
  virtual void sync_summaries() = 0;
  virtual void log_checkpoint(const std::filesystem::path& path, std::int64_t step) = 0;

  /// Lists what checkpoints hold, and keeps the hooks' first state for a recovery to go back to.
  void gather_state(const state_ref& model) {
    parts_.push_back({"", {}});
    parts_.push_back({"hookline/session/input_position", state_ref{input_position_}, true});
    for (const auto& slot : slots_) {
      if (!slot.state) continue;
      auto prefix = "hookline/hooks/" + slot.state_name;
      for (const auto& part : parts_) {
        if (part.prefix != prefix) continue;
        detail::fail("two hooks keep their state under the name '{}'; give one a `state_name` of its own",
                     slot.state_name);
      }
      parts_.push_back({std::move(prefix), *slot.state, true});
    }
    first_own_state_.assign(parts_);
    parts_.front().state = model;
  }

  /// Replicas may read at different rates. Where their number has changed, each takes the chief's position.
  void keep_own_input_position() {
    if (replica().count > 1) parts_.push_back({"hookline/session/own_input_position", state_ref{own_position_}, true});
  }

  /// Whether this is a replica that takes its state and its timing from the chief.
  [[nodiscard]] bool follows_chief() const noexcept { return replicas_ != nullptr && !is_chief(); }

  [[nodiscard]] bool can_start_again() const { return options_.initialise || has_had_checkpoint() || follows_chief(); }

  /// Restores the newest checkpoint, or else starts afresh.
  void restore_or_initialise(bool replaces_live_state) {
    if (replaces_live_state) {
      auto own = parts_;
      own.front().state = {};
      first_own_state_.restore_into(own);
    }
    replica_link::origin start{};
    if (!follows_chief()) start = find_start(replaces_live_state);
    if (replicas_ != nullptr) start = replicas_->share_start(start, replaces_live_state);
    was_restored_ = !start.checkpoint.empty();
    set_global_step(start.step);
    save_requested_ = !saved_step_;
    scores_.clear();
    ++restores_;
  }

  /// Does nothing if the state is unsound, or if this step is saved already and has no new score. Replicas meet here if
  /// they are due to, and otherwise hold the request.
  void save_if_requested() {
    bool saves = save_requested_ && can_save() && is_sound(reason());
    if (replicas_ != nullptr) {
      const auto meeting = replicas_->meet(can_save());
      if (meeting == replica_link::meeting::none) return;
      saves = meeting == replica_link::meeting::with_save;
    }
    save_requested_ = false;
    auto scores = std::exchange(scores_, {});
    if (saves) save(std::move(scores));
  }

  std::int64_t input_position_ = 0;  ///< The batches that `train` has consumed.
  std::int64_t restores_ = 0;        ///< Goes up whenever the state is replaced, so that an input knows to seek.

 private:
  [[nodiscard]] replica_id replica() const noexcept { return replicas_ != nullptr ? replicas_->id() : replica_id{}; }
  [[nodiscard]] bool has_had_checkpoint() const noexcept { return was_restored_ || saved_step_; }

  [[nodiscard]] bool can_save() const noexcept { return store_ && (saved_step_ != global_step() || !scores_.empty()); }

  [[nodiscard]] replica_link::origin find_start(bool replaces_live_state) {
    const auto& directory = options_.checkpoint_dir;
    if (!is_chief() && !directory.empty()) wait_for_checkpoint(0);
    const bool is_lost = has_had_checkpoint() && !options_.initialise;
    // A run that began from another directory goes on from its own checkpoints, once it has some.
    if (auto own = store_ ? restore_from(store_dir_, replaces_live_state, true) : std::nullopt) {
      saved_step_ = own->step;
      saved_scores_ = std::move(own->metadata.scores);
      return {own->step, own->path};
    }
    saved_step_.reset();
    if (!directory.empty() && directory != store_dir_) {
      if (const auto other = restore_from(directory, replaces_live_state, false)) return {other->step, other->path};
    }
    if (is_lost) detail::fail("cannot recover: '{}' no longer holds a checkpoint", directory.native());
    was_restored_ = false;
    set_global_step(options_.initial_step.at_least(0, "initial_step"));
    if (options_.initialise) options_.initialise();
    return {global_step(), {}};
  }

  void save(std::vector<score> scores) {
    call_each(&hook_slot::before_save);
    auto parts = parts_;
    if (replicas_ != nullptr) {
      for (auto& part : replicas_->gather_own_state()) parts.push_back(std::move(part));
    }
    if (!store_ || !is_sound(reason())) return;
    {
      const auto zone = trace("checkpoint");
      const auto step = global_step();
      save_request request;
      request.step = step;
      request.wall_time = clock().wall_time().count();
      request.settings = options_.settings.values();
      request.scores = saved_scores_ = with_earlier_scores(std::move(scores));
      request.before_publish = [this] { sync_summaries(); };
      request.after_publish = [this, step](const std::filesystem::path& path) { log_checkpoint(path, step); };
      request.replica = replica();
      store_->save(parts, std::move(request));
      saved_step_ = step;
      if (std::any_of(slots_.begin(), slots_.end(), [](auto& slot) { return slot.after_save; })) store_->wait();
    }
    call_each(&hook_slot::after_save);
  }

  /// A step that is saved again keeps the scores that it had.
  [[nodiscard]] std::vector<score> with_earlier_scores(std::vector<score> scores) const {
    if (saved_step_ != global_step()) return scores;
    for (const auto& earlier : saved_scores_) {
      const auto replaces_it = [&](const score& given) { return given.name == earlier.name; };
      if (std::none_of(scores.begin(), scores.end(), replaces_it)) scores.push_back(earlier);
    }
    return scores;
  }

  std::optional<restored> restore_from(const std::filesystem::path& directory, bool resize, bool holds_lock) {
    restore_options how;
    how.resize = resize;
    how.set_damaged_aside = holds_lock;
    how.settings = options_.settings.values();
    how.replica = replica();
    how.shared_only = options_.shared_only;
    auto found = restore_latest(directory, parts_, how);
    if (found) log_info("resuming at step {} from '{}'", found->step, found->path.native());
    return found;
  }

  per_replica<std::reference_wrapper<std::int64_t>> own_position_{std::ref(input_position_)};
  snapshot first_own_state_;
  std::optional<std::int64_t> saved_step_;
  std::vector<score> saved_scores_;
};

}  // namespace hookline::detail
