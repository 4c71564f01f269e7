#pragma once

#include <hookline/checkpoint/detail/abandon.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/session/detail/run_checkpoints.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

inline void refuse_file(const std::filesystem::path& directory) {
  if (is_file(directory)) {
    fail("'{}' is a file, and checkpoints need a directory; to go on from one checkpoint, give it as start_from",
         path_text(directory));
  }
}

HOOKLINE_INLINE run_checkpoints::run_checkpoints(saved_state& saved, run_status& status, const session_options& options)
    : saved_{saved}, status_{status}, options_{options}, checkpointer_{std::make_shared<checkpointer>()} {}

HOOKLINE_INLINE run_checkpoints::~run_checkpoints() = default;

HOOKLINE_INLINE void run_checkpoints::save_with(std::shared_ptr<checkpointer> given) {
  if (!options_.is_chief) return;
  refuse_file(given->directory());
  if (checkpointer_->is_open()) {
    fail(
        "a session saves to one directory, and a second saver names '{}'; the preset has a saver of its own, unless "
        "save_checkpoint is never",
        path_text(given->directory()));
  }
  given->open([this] { status_.wake(); });
  checkpointer_ = std::move(given);
}

HOOKLINE_INLINE void run_checkpoints::save_only_scored() {
  if (options_.checkpoint_dir.empty()) return;
  save_with(std::make_shared<checkpointer>(options_.checkpoint_dir,
                                           store_options{.max_to_keep = 1, .prunes_only_scored = true}));
  saves_only_scored_ = true;
}

HOOKLINE_INLINE std::optional<restored> run_checkpoints::restore(replica_id replica, bool replaces_live_state) {
  const restore_options how{.resize = replaces_live_state,
                            .settings = options_.settings.values(),
                            .replica = replica,
                            .shared_only = options_.shared_only,
                            .start = &saved_.start};
  const auto& directory = options_.checkpoint_dir;
  refuse_file(directory);
  if (auto found = checkpointer_->restore(saved_.parts(), directory, how)) return found;

  if (const auto& source = options_.start_from; !source.empty()) {
    auto found = is_folder(source) ? restore_latest(source, saved_.parts(), how)
                                   : restore_checkpoint(source, saved_.parts(), how);
    if (!found) fail("start_from is '{}', which holds no checkpoint", path_text(source));
    log_info("resuming at step {} from '{}'", found->step, path_text(found->path));
    return found;
  }
  const bool is_only_read = !directory.empty() && directory != checkpointer_->directory();
  if (is_only_read && options_.is_chief && !replaces_live_state && is_missing(directory)) {
    fail("checkpoint_dir is only restored from in this run, and '{}' does not exist", path_text(directory));
  }
  return std::nullopt;
}

HOOKLINE_INLINE bool run_checkpoints::wait_for(std::int64_t step) {
  constexpr seconds poll{0.5};
  auto& time = *options_.clock;
  const auto deadline = time.now() + options_.max_wait;
  for (std::optional<std::int64_t> latest;;) {
    retry(store_options{}.retry_final_for,
          [&] { latest = latest_step(checkpointer_->resolve(options_.checkpoint_dir)); });
    if (latest.value_or(-1) >= step) return true;
    if (status_.is_stopping()) return false;
    if (time.now() >= deadline) {
      fail("waited {} s (max_wait) for the chief, and '{}' has no checkpoint of step {} or later",
           options_.max_wait.count(), path_text(options_.checkpoint_dir), step);
    }
    time.sleep_for(std::min(poll, deadline - time.now()));
  }
}

HOOKLINE_INLINE void run_checkpoints::start() {
  status_.set_wants_save(!checkpointer_->saved_step() || has_rolled_back_);
  scores.clear();
}

HOOKLINE_INLINE void run_checkpoints::roll_back_from(std::int64_t failed_step) {
  if (checkpointer_->is_open()) abandon_spoilt_checkpoints(checkpointer_->held_directory(), failed_step);
  has_rolled_back_ = true;
}

HOOKLINE_INLINE bool run_checkpoints::can_save(std::string_view pending_hooks) const noexcept {
  if (!checkpointer_->is_open()) return false;
  const bool is_outdated = checkpointer_->saved_step() != status_.global_step() || has_rolled_back_ ||
                           is_last_save_wrong_ || saved_.pending_hooks != pending_hooks;
  return !scores.empty() || (is_outdated && !saves_only_scored_);
}

HOOKLINE_INLINE void run_checkpoints::begin_save(save_request request, std::string pending_hooks) {
  request.step = status_.global_step();
  request.wall_time = options_.clock->wall_time().count();
  request.steady_time = options_.clock->now();
  request.settings = options_.settings.values();
  request.rollback_depth = allows_rollbacks ? 2 : 0;
  saved_.pending_hooks = std::move(pending_hooks);
  if (has_rolled_back_) saved_.rollback_step = request.step;

  auto parts = saved_.parts_to_save();
  parts.insert(parts.end(), others_state.begin(), others_state.end());
  parts.push_back({std::string{launch_start::prefix}, state_ref{saved_.start}});
  roll_back_on_nan([&] { checkpointer_->begin_save(parts, std::move(request)); });
  has_rolled_back_ = is_last_save_wrong_ = false;
}

HOOKLINE_INLINE void run_checkpoints::finish_copy() {
  roll_back_on_nan([this] { is_last_save_wrong_ |= !checkpointer_->finish_copy(); });
}

HOOKLINE_INLINE void run_checkpoints::rethrow_failure() {
  roll_back_on_nan([this] { checkpointer_->rethrow_failure(); });
}

HOOKLINE_INLINE void run_checkpoints::prepare_final_save() {
  finish_copy();
  if (is_sound(status_.reason())) is_last_save_wrong_ |= !checkpointer_->check_frozen(saved_.parts());
}

HOOKLINE_INLINE void run_checkpoints::roll_back_on_nan(function_ref<void()> work) const {
  try {
    work();
  } catch (const non_finite_error&) {
    if (allows_rollbacks) throw rollback{std::current_exception()};
    throw;
  }
}

HOOKLINE_INLINE std::string run_checkpoints::describe() const {
  if (!checkpointer_->is_open()) return "saves no checkpoints";
  return fmt::format("saves {}to '{}'", saves_only_scored_ ? "only its best checkpoints " : "",
                     path_text(checkpointer_->directory()));
}

HOOKLINE_INLINE void run_checkpoints::log_interruption() const {
  if (checkpointer_->saved_step() != status_.global_step()) return;
  const auto held = checkpointer_->held_directory();
  const bool is_in_place = held == checkpointer_->resolve(checkpointer_->directory());
  log_info("interrupted ({}): step {} is saved, and a rerun {}goes on from there", name_of(status_.reason()),
           status_.global_step(), is_in_place ? "" : fmt::format("in '{}' ", path_text(held)));
}

}  // namespace hookline::detail
