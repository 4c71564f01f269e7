#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/session/control.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/snapshot.hpp>
#include <hookline/tensor/state.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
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
  [[gnu::noinline]] void gather_state(const state_ref& model) {
    state_parts own{{"hookline/session/input_position", state_ref{input_position_}, true}};
    for (const auto& slot : slots_) {
      if (!slot.state) continue;
      auto prefix = "hookline/hooks/" + slot.state_name;
      if (std::any_of(own.begin(), own.end(), [&](const state_part& part) { return part.prefix == prefix; })) {
        detail::fail("two hooks keep their state under the name '{}'; give one a `state_name` of its own",
                     slot.state_name);
      }
      own.push_back({std::move(prefix), *slot.state, true});
    }
    first_own_state_.assign(own);
    parts_ = {{"", model}};
    parts_.insert(parts_.end(), own.begin(), own.end());
  }

  [[nodiscard]] bool can_start_again() const { return options_.initialise || was_restored_ || saved_step_; }

  /// Restores the newest checkpoint, or else starts afresh.
  [[gnu::noinline]] void restore_or_initialise(bool replaces_live_state) {
    if (replaces_live_state) {
      state_parts own{parts_.begin() + 1, parts_.end()};
      first_own_state_.restore_into(own);
    }
    const auto& directory = options_.checkpoint_dir;
    if (!is_chief() && !directory.empty()) wait_for_checkpoint(0);
    std::optional<restored> found;
    // A run that began from another directory goes on from its own checkpoints, once it has some.
    if (store_) found = restore_from(store_dir_, replaces_live_state, true);
    const bool is_saved = found.has_value();
    if (!found && !directory.empty()) found = restore_from(directory, replaces_live_state, false);

    was_restored_ = found.has_value();
    set_global_step(found ? found->step : options_.initial_step.at_least(0, "initial_step"));
    if (found) {
      log(log_level::info, "resuming at step {} from '{}'", found->step, found->path.native());
    } else if (options_.initialise) {
      options_.initialise();
    }
    saved_step_ = is_saved ? std::optional{found->step} : std::nullopt;
    save_requested_ = !is_saved;
    scores_.clear();
    ++restores_;
  }

  /// Does nothing if the state is unsound, or if this step is saved already and has no new score.
  [[gnu::noinline]] void save_if_requested() {
    if (!std::exchange(save_requested_, false)) return;
    const auto step = global_step();
    auto scores = std::exchange(scores_, {});
    if (!store_ || (saved_step_ == step && scores.empty()) || !is_sound(reason())) return;

    call_each(&hook_slot::before_save);
    if (!is_sound(reason())) return;
    {
      const auto zone = trace("checkpoint");
      save_request request;
      request.step = step;
      request.wall_time = clock().wall_time().count();
      request.settings = options_.settings.values();
      request.scores = std::move(scores);
      request.before_publish = [this] { sync_summaries(); };
      request.after_publish = [this, step](const std::filesystem::path& path) { log_checkpoint(path, step); };
      store_->save(parts_, std::move(request));
      saved_step_ = step;
      if (std::any_of(slots_.begin(), slots_.end(), [](auto& slot) { return slot.after_save; })) store_->wait();
    }
    call_each(&hook_slot::after_save);
  }

  std::int64_t input_position_ = 0;  ///< The batches that `train` has consumed.
  std::int64_t restores_ = 0;        ///< Goes up whenever the state is replaced, so that an input knows to seek.

 private:
  std::optional<restored> restore_from(const std::filesystem::path& directory, bool resize, bool holds_lock) {
    restore_options how;
    how.resize = resize;
    how.set_damaged_aside = holds_lock;
    how.settings = options_.settings.values();
    return restore_latest(directory, parts_, how);
  }

  snapshot first_own_state_;
  std::optional<std::int64_t> saved_step_;
};

}  // namespace hookline::detail
