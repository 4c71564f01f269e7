#pragma once

// What is kept follows from the files alone, so a restart changes nothing.

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A checkpoint's metadata, without its settings. There is none for a file that is damaged, foreign, newer, renamed or
/// gone. Such a file is neither counted nor deleted. A failure to read that may pass is thrown.
[[nodiscard]] inline std::optional<checkpoint_metadata> metadata_of_step(const std::filesystem::path& directory,
                                                                         std::int64_t step) {
  try {
    const auto texts = read_metadata(checkpoint_path(directory, step));
    auto metadata = checkpoint_metadata_of(texts);
    if (!texts.contains(metadata_key::data_crc) || metadata.step.value_or(step) != step) return std::nullopt;
    metadata.step = step;
    metadata.settings.clear();
    return metadata;
  } catch (const io_error& failure) {
    if (may_pass(failure) && !is_gone(failure)) throw;
    return std::nullopt;
  } catch (const error&) {
    return std::nullopt;
  }
}

/// The metadata of a directory's checkpoints, oldest first. Those in `known`, in the same order, are not read again.
/// Given `unread`, it leaves out a file that fails to read, and says there why.
[[nodiscard]] inline std::vector<checkpoint_metadata> list_metadata(const std::filesystem::path& directory,
                                                                    std::vector<checkpoint_metadata> known = {},
                                                                    std::string* unread = nullptr) {
  std::vector<checkpoint_metadata> checkpoints;
  auto next = known.begin();
  for (const auto step : list_steps(directory)) {
    while (next != known.end() && next->step < step) ++next;
    try {
      auto metadata = next != known.end() && next->step == step ? std::move(*next) : metadata_of_step(directory, step);
      if (metadata) checkpoints.push_back(std::move(*metadata));
    } catch (const io_error& failure) {
      if (unread == nullptr) throw;
      *unread = failure.what();
    }
  }
  return checkpoints;
}

[[nodiscard]] inline const score* find_score(const checkpoint_metadata& metadata, std::string_view name) {
  for (const auto& found : metadata.scores) {
    if (found.name == name) return &found;
  }
  return nullptr;
}

/// The places of the best checkpoints by a score, best first. The newest that has the score says which way is better
/// and how many to keep. Of equals, the older is better.
[[nodiscard]] inline std::vector<std::size_t> best_by(std::span<const checkpoint_metadata> checkpoints,
                                                      std::string_view name, std::size_t at_least = 0) {
  struct candidate {
    double cost;
    std::size_t place;
  };
  std::vector<candidate> ranking;
  const score* rule = nullptr;
  for (auto place = checkpoints.size(); place-- > 0;) {
    const auto* found = find_score(checkpoints[place], name);
    if (found == nullptr || is_nan(found->value)) continue;
    if (rule == nullptr) rule = found;
    ranking.push_back({rule->higher_is_better ? -found->value : found->value, place});
  }
  std::sort(ranking.begin(), ranking.end(),
            [](candidate a, candidate b) { return a.cost != b.cost ? a.cost < b.cost : a.place < b.place; });
  std::vector<std::size_t> places;
  for (const auto& one : ranking) {
    if (places.size() < std::max(rule->keep, at_least)) places.push_back(one.place);
  }
  return places;
}

/// Whether a checkpoint of this age is the first in its period. The run's first period has no milestone.
[[nodiscard]] inline bool is_milestone(double age, double age_before, double period) {
  return period > 0 && std::ceil(age / period) > std::max(std::ceil(age_before / period), 1.0);
}

/// Whether a checkpoint of this step is the first at or past a multiple of the period, other than 0.
[[nodiscard]] inline bool is_step_milestone(std::int64_t step, std::int64_t step_before, std::int64_t period) {
  return period > 0 && step / period > std::max<std::int64_t>(step_before, 0) / period;
}

/// For each checkpoint, 1 if it is among the best by some score, and otherwise 0.
[[nodiscard]] inline std::string mark_best(std::span<const checkpoint_metadata> checkpoints) {
  std::string is_best(checkpoints.size(), 0);
  std::vector<std::string> names;
  for (const auto& checkpoint : checkpoints) {
    for (const auto& found : checkpoint.scores) {
      if (std::find(names.begin(), names.end(), found.name) != names.end()) continue;
      names.push_back(found.name);
      for (const auto place : best_by(checkpoints, found.name)) is_best[place] = 1;
    }
  }
  return is_best;
}

/// The steps to delete: the temporary ones, but for the last few, the best, and those that a roll-back may need.
[[nodiscard]] inline std::vector<std::int64_t> steps_to_prune(std::span<const checkpoint_metadata> checkpoints,
                                                              const store_options& options,
                                                              std::int64_t rollback_depth) {
  const auto last = static_cast<std::size_t>(options.max_to_keep);
  auto is_kept = mark_best(checkpoints);
  for (auto i = checkpoints.size(); i-- > 0 && rollback_depth > 0;) {
    if (checkpoints[i].is_extra) continue;
    is_kept[i] = 1;
    --rollback_depth;
  }
  std::vector<std::int64_t> steps;
  for (std::size_t i = 0; i + last < checkpoints.size(); ++i) {
    if (options.prunes_only_scored && checkpoints[i].scores.empty()) continue;
    if (is_kept[i] == 0 && !checkpoints[i].is_permanent.value_or(true)) steps.push_back(*checkpoints[i].step);
  }
  return steps;
}

}  // namespace hookline::detail
