#pragma once

#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/scan.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hookline {

namespace detail {

/// Reads a score from text such as "0.93 max 3".
[[nodiscard]] inline std::optional<score> parse_score(std::string_view name, std::string_view text) {
  const auto value = parse_number<double>(text.substr(0, text.find(' ')));
  const auto keep = parse_number<std::size_t>(text.substr(text.rfind(' ') + 1));
  if (!value || !keep) return std::nullopt;
  return score{std::string{name}, *value, text.find(" max ") != std::string_view::npos, *keep};
}

HOOKLINE_INLINE text_map as_text_map(const checkpoint_metadata& metadata) {
  text_map texts;
  if (metadata.step) texts[metadata_key::step] = fmt::format("{}", *metadata.step);
  texts[metadata_key::wall_time] = fmt::format("{}", metadata.wall_time);
  texts[metadata_key::first_wall_time] = fmt::format("{}", metadata.first_wall_time);
  texts[metadata_key::replicas] = fmt::format("{}", metadata.replicas);
  if (metadata.is_extra) texts[metadata_key::extra] = "1";
  texts[metadata_key::age] = fmt::format("{}", metadata.age);
  if (metadata.is_permanent) texts[metadata_key::permanent] = *metadata.is_permanent ? "1" : "0";
  for (const auto& [name, value] : metadata.settings) texts[fmt::format("{}{}", metadata_key::setting, name)] = value;
  for (const auto& [name, value, higher_is_better, keep] : metadata.scores) {
    // Under -ffast-math, fmt cannot be trusted to print an infinity.
    const auto is_negative = std::bit_cast<std::int64_t>(value) < 0;
    const auto number = is_finite(value) ? fmt::format("{}", value) : is_negative ? "-inf" : "inf";
    texts[fmt::format("{}{}", metadata_key::score, name)] =
        fmt::format("{} {} {}", number, higher_is_better ? "max" : "min", keep);
  }
  return texts;
}

}  // namespace detail

HOOKLINE_INLINE checkpoint_metadata checkpoint_metadata_of(const text_map& texts) {
  namespace keys = detail::metadata_key;
  checkpoint_metadata metadata;
  for (const auto& [key, value] : texts) {
    if (key == keys::step) {
      metadata.step = detail::parse_number<std::int64_t>(value);
    } else if (key == keys::wall_time) {
      metadata.wall_time = detail::parse_number<double>(value).value_or(0);
    } else if (key == keys::first_wall_time) {
      metadata.first_wall_time = detail::parse_number<double>(value).value_or(0);
    } else if (key == keys::replicas) {
      metadata.replicas = detail::parse_number<int>(value).value_or(1);
    } else if (key == keys::extra) {
      metadata.is_extra = value == "1";
    } else if (key == keys::age) {
      metadata.age = detail::parse_number<double>(value).value_or(0);
    } else if (key == keys::permanent) {
      metadata.is_permanent = value != "0";
    } else if (key == keys::frozen) {
      metadata.frozen_file = value;
    } else if (key.starts_with(keys::setting)) {
      metadata.settings[key.substr(keys::setting.size())] = value;
    } else if (key.starts_with(keys::score)) {
      if (auto found = detail::parse_score(std::string_view{key}.substr(keys::score.size()), value)) {
        metadata.scores.push_back(*found);
      }
    }
  }
  if (!texts.contains(keys::age)) metadata.age = metadata.wall_time - metadata.first_wall_time;
  return metadata;
}

}  // namespace hookline
