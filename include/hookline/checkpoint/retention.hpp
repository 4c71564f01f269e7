#pragma once

// What is kept follows from the files alone, so a restart changes nothing.

#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/record.hpp>
#include <hookline/checkpoint/tensor_file.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace hookline {
namespace detail {

/// Nothing for a file that is damaged, foreign, newer, renamed or gone. Such a file is neither counted nor deleted.
[[nodiscard]] inline std::optional<checkpoint_record> read_record(const std::filesystem::path& directory,
                                                                                 std::int64_t step) {
  try {
    const auto metadata = read_metadata(checkpoint_path(directory, step));
    auto record = record_of(metadata);
    if (!metadata.contains(metadata_key::data_crc) || record.step.value_or(step) != step) return std::nullopt;
    record.step = step;
    record.settings.clear();
    return record;
  } catch (const error&) {
    return std::nullopt;
  }
}

/// The records of a directory's checkpoints, oldest first. Those in `known`, in the same order, are not read again.
[[nodiscard]] inline std::vector<checkpoint_record> read_records(
    const std::filesystem::path& directory, std::vector<checkpoint_record> known = {}) {
  std::vector<checkpoint_record> records;
  auto next = known.begin();
  for (const auto step : list_steps(directory)) {
    while (next != known.end() && next->step < step) ++next;
    auto record = next != known.end() && next->step == step ? std::move(*next) : read_record(directory, step);
    if (record) records.push_back(std::move(*record));
  }
  return records;
}

[[nodiscard]] inline const score* find_score(const checkpoint_record& record, std::string_view name) {
  for (const auto& found : record.scores) {
    if (found.name == name) return &found;
  }
  return nullptr;
}

/// The places of the best records by a score, best first. The newest that has the score says which way is better and
/// how many to keep. Of equals, the older is better.
[[nodiscard]] inline std::vector<std::size_t> best_by(std::span<const checkpoint_record> records,
                                                                     std::string_view name, std::size_t at_least = 0) {
  struct candidate {
    double cost;
    std::size_t place;
  };
  std::vector<candidate> ranking;
  const score* rule = nullptr;
  for (auto place = records.size(); place-- > 0;) {
    const auto* found = find_score(records[place], name);
    if (found == nullptr || is_nan(found->value)) continue;
    if (rule == nullptr) rule = found;
    ranking.push_back({rule->higher_is_better ? -found->value : found->value, place});
  }
  sort_by(ranking, [](candidate one) { return std::pair{one.cost, one.place}; });
  std::vector<std::size_t> places;
  for (const auto& one : ranking) {
    if (places.size() < std::max(rule->keep, at_least)) places.push_back(one.place);
  }
  return places;
}

/// The steps to delete: all but the last few, the first of each period after the run's first, and the best.
[[nodiscard]] inline std::vector<std::int64_t> steps_to_prune(std::span<const checkpoint_record> records,
                                                                             std::size_t last, double period) {
  std::string is_kept(records.size(), 0);
  std::vector<std::string> score_names;
  double reached = 1;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const double periods = period > 0 ? std::ceil((records[i].wall_time - records[i].first_wall_time) / period) : 0;
    is_kept[i] = static_cast<char>(records.size() - i <= last || periods > reached);
    reached = std::max(reached, periods);
    for (const auto& found : records[i].scores) {
      if (std::find(score_names.begin(), score_names.end(), found.name) == score_names.end()) {
        score_names.push_back(found.name);
      }
    }
  }
  for (const auto& name : score_names) {
    for (const auto place : best_by(records, name)) is_kept[place] = 1;
  }
  std::vector<std::int64_t> steps;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (is_kept[i] == 0) steps.push_back(*records[i].step);
  }
  return steps;
}

}  // namespace detail

struct scored_checkpoint : checkpoint_info {
  double value = 0;
};

/// The checkpoint with the best value of this score, if any has it.
[[nodiscard]] inline std::optional<scored_checkpoint> best_checkpoint(const std::filesystem::path& directory,
                                                                      std::string_view score_name) {
  const auto records = detail::read_records(directory);
  const auto best = detail::best_by(records, score_name, 1);
  if (best.empty()) return std::nullopt;
  const auto& record = records[best.front()];
  return scored_checkpoint{{checkpoint_path(directory, *record.step), *record.step},
                           detail::find_score(record, score_name)->value};
}

}  // namespace hookline
