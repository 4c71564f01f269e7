#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace hookline::detail {

/// What a roll-back needs to know of a checkpoint that it could go back to.
struct rollback_target {
  std::int64_t step;
  std::size_t infinite_entries;  ///< Of those that are not a hook's own.
  bool was_rolled_back_to;       ///< Then steps have succeeded from it, and it holds the changes made since.
};

/// The newest checkpoint below this step that is whole, and that an unbroken run would have too.
[[nodiscard]] inline std::optional<rollback_target> regular_checkpoint_below(const std::filesystem::path& directory,
                                                                             std::int64_t limit) {
  for (auto all = list_checkpoints(directory); !all.empty(); all.pop_back()) {
    if (all.back().step >= limit) continue;
    try {
      const tensor_file contents{all.back().path};
      if (checkpoint_metadata_of(contents.metadata()).is_extra) continue;
      contents.verify();
      const auto& entries = contents.entries();
      const auto is_infinite = [](const state_entry& entry) {
        return !entry.name.starts_with("hookline/hooks/") && first_non_finite(entry.view);
      };
      const auto* mark = contents.find("hookline/session/rollback_step");
      return rollback_target{all.back().step, static_cast<std::size_t>(std::ranges::count_if(entries, is_infinite)),
                             mark != nullptr && scalar_value(mark->view) == static_cast<double>(all.back().step)};
    } catch (const damaged_error&) {  // NOLINT(bugprone-empty-catch): the one before it may do.
    }
  }
  return std::nullopt;
}

/// Chooses the checkpoint that a roll-back from a failure in this step goes back to, and sets aside all later ones.
///
/// A checkpoint is passed over if the failure came in the very next step, or if it has infinities that the one before
/// it lacks. Either way its state is already spoilt. The oldest is used if no other will do.
inline void abandon_spoilt_checkpoints(const std::filesystem::path& directory, std::int64_t failed_step) {
  auto target = regular_checkpoint_below(directory, failed_step);
  while (target && !target->was_rolled_back_to && (target->step == failed_step - 1 || target->infinite_entries > 0)) {
    const auto earlier = regular_checkpoint_below(directory, target->step);
    if (!earlier || (target->step != failed_step - 1 && earlier->infinite_entries >= target->infinite_entries)) break;
    target = earlier;
  }
  if (!target) return;

  // The newest goes first, so a kill in between leaves a run that fails again, and rolls back again.
  for (auto all = list_checkpoints(directory); all.back().step > target->step; all.pop_back()) {
    const auto aside = set_aside_as(all.back().path, ".abandoned");
    log_warning("rolling back past step {}, whose checkpoint is kept as '{}'", all.back().step, aside);
  }
}

}  // namespace hookline::detail
