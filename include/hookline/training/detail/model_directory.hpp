#pragma once

// An estimator's directory holds its checkpoints, and any weights that a hook put back after the last of them.

#include <hookline/session/run_result.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>

namespace hookline::detail {

/// Where a model's weights came from.
struct model_source {
  std::filesystem::path path;
  std::int64_t step = 0;
  bool was_named = false;
  bool is_earlier = false;  ///< Whether they are of a step before the newest checkpoint's.
};

/// Loads the newest checkpoint. It takes no lock, so a trainer may be at work there.
model_source load_newest(state_ref model, const std::filesystem::path& directory);

/// Loads the named checkpoint, or else the weights that training ended with.
model_source load_model(state_ref model, const std::filesystem::path& directory, const std::filesystem::path& named);

/// Keeps the model for `load_model` if a hook has put back earlier weights. They count until the next checkpoint.
void store_final_weights(state_ref model, const std::filesystem::path& directory, const run_result& result);

/// The result of a run that reached its limit at this step. There is none if a session still has work to do, because
/// the checkpoint is damaged, or because the run was cut off before it ended.
[[nodiscard]] std::optional<run_result> stored_result(const std::filesystem::path& directory, std::int64_t step);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/training/detail/impl/model_directory.ipp>
#endif
