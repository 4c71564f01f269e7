#pragma once

#include <hookline/training/estimator.hpp>

#include <cstdint>
#include <filesystem>

namespace hookline::detail {

HOOKLINE_INLINE checkpoint_info load_model(state_ref model, const std::filesystem::path& directory,
                                           const std::filesystem::path& named) {
  if (!named.empty()) {
    load_state(named, model);
    return {named, checkpoint_metadata_of(tensor_file{named}.metadata()).step.value_or(0)};
  }
  const auto found = restore_latest(directory, model, {.shared_only = true});
  if (!found) fail("there is no checkpoint in '{}': train first", directory.native());
  return {found->path, found->step};
}

HOOKLINE_INLINE bool is_whole(const std::filesystem::path& directory, std::int64_t step) {
  try {
    tensor_file{checkpoint_path(directory, step)}.verify();
    return true;
  } catch (const damaged_error&) {
    return false;
  }
}

}  // namespace hookline::detail
