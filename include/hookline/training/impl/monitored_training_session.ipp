#pragma once

#include <hookline/support/os/path.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <filesystem>

namespace hookline {

HOOKLINE_INLINE const std::filesystem::path& training_options::summary_directory() const noexcept {
  return summary_dir.empty() ? checkpoint_dir : summary_dir;
}

}  // namespace hookline

namespace hookline::detail {

HOOKLINE_INLINE session_options session_options_of(const training_options& options) {
  return {.is_chief = options.is_chief,
          .checkpoint_dir = options.checkpoint_dir,
          .stop_grace_period = options.stop_grace_period,
          .max_wait = options.max_wait,
          .initial_step = options.initial_step,
          .initialise = options.initialise,
          .settings = options.settings,
          .recovery = options.recovery,
          .clock = options.clock,
          .shared_only = options.shared_only,
          .start_from = options.start_from};
}

HOOKLINE_INLINE std::filesystem::path table_place_of(const training_options& options) {
  const auto& named = options.summary_dir;
  if (named.extension() == ".csv" || is_file(named)) return named;
  return options.summary_directory().empty() ? named : options.summary_directory() / "";
}

HOOKLINE_INLINE checkpoint_saver saver_of(const training_options& options) {
  const bool saves = options.is_chief && !options.save_checkpoint.is_never();
  if (saves && options.checkpoint_dir.empty()) {
    const char* given = options.save_checkpoint.is_given             ? "save_checkpoint"
                        : options.max_to_keep.is_given               ? "max_to_keep"
                        : options.keep_checkpoint_every > seconds{0} ? "keep_checkpoint_every"
                        : options.keep_checkpoint_every_steps > 0    ? "keep_checkpoint_every_steps"
                                                                     : nullptr;
    if (given != nullptr) {
      fail(
          "{} was given, but checkpoint_dir is empty, so nothing would be saved; name a directory, or set "
          "save_checkpoint to never",
          given);
    }
  }
  const auto directory = saves ? options.checkpoint_dir : "";
  const store_options kept{.max_to_keep = options.max_to_keep,
                           .keep_every = options.keep_checkpoint_every,
                           .in_background = options.save_in_background,
                           .keep_every_steps = options.keep_checkpoint_every_steps};
  if (const auto& pace = options.save_checkpoint.pace) return {directory, *pace, kept};
  return checkpoint_saver{directory, options.save_checkpoint, kept};
}

}  // namespace hookline::detail
