#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/tensor/scan.hpp>
#include <hookline/state/detail/path.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// A metric of one checkpoint. The best `keep` checkpoints by it are never pruned. A NaN is no score.
struct score {
  std::string name;
  double value = 0;
  bool higher_is_better = false;
  std::size_t keep = 1;
};

/// What a checkpoint's metadata says of it.
struct checkpoint_record {
  std::optional<std::int64_t> step{};
  double wall_time = 0;
  /// When the first checkpoint of the run was saved. It outlives that checkpoint, and anchors `keep_every`.
  double first_wall_time = 0;
  int replicas = 1;
  text_map settings{};
  std::vector<score> scores{};
};

namespace detail {

namespace metadata_key {
inline constexpr const char* step = "hookline.step";
inline constexpr const char* wall_time = "hookline.wall_time";
inline constexpr const char* first_wall_time = "hookline.first_wall_time";
inline constexpr const char* replicas = "hookline.replicas";
inline constexpr std::string_view setting = "hookline.setting.";
inline constexpr std::string_view score = "hookline.score.";
}  // namespace metadata_key

/// The number of threads decides the order of sums, and so the last bits of every result.
inline void add_thread_settings(text_map& settings) {
  const char* omp_threads = std::getenv("OMP_NUM_THREADS");
  set_text(settings, "hardware threads", fmt::format("{}", available_threads()));
  set_text(settings, "OMP_NUM_THREADS", omp_threads != nullptr ? omp_threads : "unset");
}

[[nodiscard]] inline text_map metadata_of(const checkpoint_record& record) {
  text_map metadata;
  if (record.step) set_text(metadata, metadata_key::step, fmt::format("{}", *record.step));
  set_text(metadata, metadata_key::wall_time, fmt::format("{}", record.wall_time));
  set_text(metadata, metadata_key::first_wall_time, fmt::format("{}", record.first_wall_time));
  set_text(metadata, metadata_key::replicas, fmt::format("{}", record.replicas));
  for (const auto& [name, value] : record.settings)
    set_text(metadata, fmt::format("{}{}", metadata_key::setting, name), value);
  for (const auto& [name, value, higher_is_better, keep] : record.scores) {
    // Under -ffast-math, fmt cannot be trusted to print an infinity.
    const auto is_negative = std::bit_cast<std::int64_t>(value) < 0;
    const auto number = is_finite(value) ? fmt::format("{}", value) : is_negative ? "-inf" : "inf";
    set_text(metadata, fmt::format("{}{}", metadata_key::score, name),
             fmt::format("{} {} {}", number, higher_is_better ? "max" : "min", keep));
  }
  return metadata;
}

/// From text such as "0.93 max 3".
[[nodiscard]] inline std::optional<score> parse_score(std::string_view name, std::string_view text) {
  const auto value = parse_number<double>(text.substr(0, text.find(' ')));
  const auto keep = parse_number<std::size_t>(text.substr(text.rfind(' ') + 1));
  if (!value || !keep) return std::nullopt;
  return score{std::string{name}, *value, text.find(" max ") != std::string_view::npos, *keep};
}

}  // namespace detail

[[nodiscard]] inline checkpoint_record record_of(const text_map& metadata) {
  namespace keys = detail::metadata_key;
  checkpoint_record record;
  for (const auto& [key, value] : metadata) {
    if (key == keys::step) {
      record.step = detail::parse_number<std::int64_t>(value);
    } else if (key == keys::wall_time) {
      record.wall_time = detail::parse_number<double>(value).value_or(0);
    } else if (key == keys::first_wall_time) {
      record.first_wall_time = detail::parse_number<double>(value).value_or(0);
    } else if (key == keys::replicas) {
      record.replicas = detail::parse_number<int>(value).value_or(1);
    } else if (key.starts_with(keys::setting)) {
      detail::set_text(record.settings, std::string_view{key}.substr(keys::setting.size()), value);
    } else if (key.starts_with(keys::score)) {
      if (auto found = detail::parse_score(std::string_view{key}.substr(keys::score.size()), value))
        record.scores.push_back(*found);
    }
  }
  return record;
}

}  // namespace hookline
