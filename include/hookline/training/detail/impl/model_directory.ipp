#pragma once

#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/load.hpp>
#include <hookline/checkpoint/restore.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/training/detail/model_directory.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace hookline::detail {

inline constexpr const char* final_weights_name = "restored-weights.safetensors";
inline constexpr const char* final_weights_owner = "hookline.after_checkpoint";

/// Tells a checkpoint from any other, even one of the same step in a run that was started again.
[[nodiscard]] inline std::string identity_of(const std::filesystem::path& checkpoint) {
  auto texts = tensor_file{checkpoint}.metadata();
  return fmt::format("{} {}", texts[metadata_key::step], texts[metadata_key::data_crc]);
}

/// The step of the final weights, if there are some that were put back after this checkpoint.
[[nodiscard]] inline std::optional<std::int64_t> final_weights_step(const std::filesystem::path& checkpoint) {
  const auto path = checkpoint.parent_path() / final_weights_name;
  if (is_missing(path)) return std::nullopt;
  auto texts = tensor_file{path}.metadata();
  if (texts[final_weights_owner] != identity_of(checkpoint)) return std::nullopt;
  return parse_number<std::int64_t>(texts[metadata_key::step]);
}

HOOKLINE_INLINE model_source load_newest(state_ref model, const std::filesystem::path& directory) {
  const launch_start start{model};
  const auto found = restore_latest(directory, model, {.shared_only = true, .start = &start});
  if (!found) fail("there is no checkpoint in '{}': train first", path_text(directory));
  return {found->path, found->step};
}

HOOKLINE_INLINE model_source load_model(state_ref model, const std::filesystem::path& directory,
                                        const std::filesystem::path& named) {
  if (!named.empty()) {
    load_state(named, model);
    return {named, checkpoint_metadata_of(tensor_file{named}.metadata()).step.value_or(0), true};
  }
  auto newest = load_newest(model, directory);
  const auto step = final_weights_step(newest.path);
  if (!step || step == newest.step) return newest;
  load_into(directory / final_weights_name, model, true);  // The model may have grown since those weights.
  return {directory / final_weights_name, *step, false, true};
}

HOOKLINE_INLINE void store_final_weights(state_ref model, const std::filesystem::path& directory,
                                         const run_result& result) {
  const auto newest = latest_step(directory);
  if (!result.weights_step || !newest) return;
  save_state(directory / final_weights_name, model,
             {{metadata_key::step, std::to_string(*result.weights_step)},
              {final_weights_owner, identity_of(checkpoint_path(directory, *newest))}});
}

HOOKLINE_INLINE std::optional<run_result> stored_result(const std::filesystem::path& directory, std::int64_t step) {
  try {
    const tensor_file contents{checkpoint_path(directory, step)};
    contents.verify();
    const auto weights_step = final_weights_step(contents.path());
    const auto is_work_left = [&](const state_entry& entry) {
      if (entry.name == "hookline/session/pending_hooks") return entry.view.size() > 0;
      return !weights_step && entry.name.starts_with("hookline/hooks/early_stopping/") &&
             entry.name.find(".weights") != std::string::npos;
    };
    if (std::ranges::any_of(contents.entries(), is_work_left)) return std::nullopt;
    log_info("the run has already finished at step {}, in '{}'", step, path_text(directory));
    return run_result{.reason = stop_reason::step_limit, .global_step = step, .weights_step = weights_step};
  } catch (const damaged_error&) {
    return std::nullopt;
  }
}

}  // namespace hookline::detail
