#pragma once

#include <hookline/checkpoint/directory.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

namespace hookline {

/// A checkpoint, with its value of one score.
struct scored_checkpoint : checkpoint_info {
  double value = 0;
};

/// Returns the checkpoint with the best value of this score, or nothing if none has it. Of equals, the older is better.
[[nodiscard]] std::optional<scored_checkpoint> best_checkpoint(const std::filesystem::path& directory,
                                                               std::string_view score_name);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/retention.ipp>
#endif
