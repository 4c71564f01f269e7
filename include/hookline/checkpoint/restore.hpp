#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/checkpoint/launch_start.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/text.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hookline {

/// How `restore_latest` treats what it finds.
struct restore_options {
  /// Every container takes the saved size, as in a recovery.
  bool resize = false;
  /// Rename the damaged checkpoints that were passed over. Only the holder of the directory's lock may.
  bool set_damaged_aside = false;
  /// This run's settings. A warning names each that had another value when the checkpoint was saved.
  text_map settings{};
  /// Says whose values the members marked per_replica get.
  replica_id replica{};
  /// Accept a checkpoint of another number of replicas, and then leave members marked per_replica as they are.
  bool shared_only = false;
  /// How this launch started. If the checkpoint holds a start too, what training changed is restored, what the user
  /// edited takes effect, and another model is refused.
  const launch_start* start = nullptr;
};

/// What a restore did. The lists have also been logged.
struct restored {
  std::int64_t step = 0;
  std::filesystem::path path{};
  checkpoint_metadata metadata{};
  std::vector<std::string> damaged{};           ///< The errors of newer checkpoints that were passed over.
  std::vector<std::string> fresh_parts{};       ///< Optional parts that the checkpoint lacks.
  std::vector<std::string> skipped_hooks{};     ///< Hooks' state that no part claims.
  std::vector<std::string> changed_settings{};  ///< Such as "batch size was 64, and is now 128".
  std::vector<std::string> edits{};             ///< The hyperparameters and the arguments that this launch has changed.
};

/// Restores the newest checkpoint that is not damaged, all or nothing, and returns nothing if there is none at all.
/// Only damage makes it fall back. If all are damaged, it throws a damaged_error and changes nothing.
std::optional<restored> restore_latest(const std::filesystem::path& directory, state_argument target,
                                       const restore_options& options = {});

/// Restores one checkpoint, whatever its file is called, as `restore_latest` would. Damage is an error.
restored restore_checkpoint(const std::filesystem::path& path, state_argument target,
                            const restore_options& options = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/restore.ipp>
#endif
