#pragma once

// A checkpoint of release 0.1 does not say whether it was meant to be kept. Such checkpoints stay, unless what is left
// of them shows how they were pruned.

#include <hookline/checkpoint/detail/pruning.hpp>
#include <hookline/checkpoint/options.hpp>

#include <algorithm>
#include <cstddef>
#include <span>

namespace hookline::detail {

/// Whether these are the last few saves of a longer run: evenly spaced, but for a last one that may come early, and
/// further from the run's start than from each other. Milestones, and saves that were all kept, reach back to the
/// start.
[[nodiscard]] inline bool are_last_few(std::span<const checkpoint_metadata> saves) {
  if (saves.size() < 4) return false;
  constexpr double slack = 1.5;
  const auto steps_before = [&](std::size_t i) {
    return static_cast<double>(*saves[i].step) - static_cast<double>(*saves[i - 1].step);
  };
  double least_steps = steps_before(1);
  double most_steps = steps_before(saves.size() - 1);
  double least_time = saves[1].age - saves[0].age;
  for (std::size_t i = 1; i + 1 < saves.size(); ++i) {
    least_steps = std::min(least_steps, steps_before(i));
    most_steps = std::max(most_steps, steps_before(i));
    least_time = std::min(least_time, saves[i].age - saves[i - 1].age);
  }
  return most_steps <= slack * least_steps && static_cast<double>(*saves[0].step) > slack * most_steps &&
         saves[0].age > slack * std::max(least_time, 0.0);
}

/// Decides, in memory only, which of the unmarked checkpoints at the front are permanent. Returns how many stay only
/// because that cannot be told.
inline std::size_t settle_unmarked(std::span<checkpoint_metadata> checkpoints, const store_options& options) {
  std::size_t count = 0;
  while (count < checkpoints.size() && !checkpoints[count].is_permanent) ++count;
  const auto unmarked = checkpoints.first(count);
  const auto is_best = mark_best(unmarked);

  // If this launch's own rules account for every older one, the launch that saved them had the same rules.
  const auto last = static_cast<std::size_t>(options.max_to_keep);
  bool has_milestone = false;
  bool is_accounted_for = true;
  double age_before = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_due = is_milestone(unmarked[i].age, age_before, options.keep_every.count());
    unmarked[i].is_permanent = is_due;
    age_before = std::max(age_before, unmarked[i].age);
    if (i + last >= count) continue;
    has_milestone = has_milestone || is_due;
    is_accounted_for = is_accounted_for && (is_due || is_best[i] != 0);
  }
  if (has_milestone && is_accounted_for) return 0;
  for (std::size_t best = 0; best < count; ++best) {
    if (are_last_few(unmarked.subspan(best))) return 0;
    if (is_best[best] == 0) break;
  }
  for (auto& checkpoint : unmarked) checkpoint.is_permanent = true;
  return count;
}

}  // namespace hookline::detail
