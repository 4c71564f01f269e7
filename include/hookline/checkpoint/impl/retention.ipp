#pragma once

#include <hookline/checkpoint/detail/pruning.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/checkpoint/retention.hpp>

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace hookline {

HOOKLINE_INLINE std::optional<scored_checkpoint> best_checkpoint(const std::filesystem::path& directory,
                                                                 std::string_view score_name) {
  std::vector<checkpoint_metadata> checkpoints;
  detail::retry(store_options{}.retry_final_for, [&] { checkpoints = detail::list_metadata(directory); });
  const auto best = detail::best_by(checkpoints, score_name, 1);
  if (best.empty()) return std::nullopt;
  const auto& metadata = checkpoints[best.front()];
  return scored_checkpoint{{checkpoint_path(directory, *metadata.step), *metadata.step},
                           detail::find_score(metadata, score_name)->value};
}

}  // namespace hookline
