#pragma once

// TensorBoard keeps the first metadata that it reads for a tag, and hyperparameters are metadata. It reads a run's
// files in the order of their names, so new values go into a small file whose name sorts before all the others.

#include <hookline/summary/detail/encoders/hparams.hpp>
#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/record_batch.hpp>
#include <hookline/summary/detail/tag_table.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The values in the hparams plugin's content, as text by name. The time of the start is left out.
[[nodiscard]] inline text_map hparams_in(std::string_view content) {
  text_map values;
  for (field_reader field{bytes_field(content, 3)}; field.next();) {
    if (field.number() != 1) continue;
    auto& text = values[std::string{bytes_field(field.bytes(), 1)}];
    for (field_reader value{bytes_field(field.bytes(), 2)}; value.next();) {
      if (value.number() == 2) text = fmt::format("{}", value.float64());
      if (value.number() == 3) text = fmt::format("'{}'", value.bytes());
      if (value.number() == 4) text = value.integer() != 0 ? "true" : "false";
    }
  }
  return values;
}

/// Says how the dashboard would differ between two contents of one tag. It is empty if it would not.
[[nodiscard]] inline std::string hparams_changes(std::string_view before, std::string_view now) {
  if (bytes_field(before, 2) != bytes_field(now, 2)) return "the columns";
  auto earlier = hparams_in(before);
  auto present = hparams_in(now);
  for (const auto& [name, value] : earlier) present.emplace(name, "not set");
  std::string changes;
  for (const auto& [name, value] : present) {
    const auto& old = earlier.emplace(name, "not set").first->second;
    if (old != value)
      changes += fmt::format("{}{} was {}, and is now {}", changes.empty() ? "" : "; ", name, old, value);
  }
  return changes;
}

/// Writes a file that holds only this metadata, under a name that sorts before those of the run's other files.
inline void put_hparams_first(const std::filesystem::path& directory, const tag_use& use) {
  constexpr std::string_view prefix = "events.out.tfevents.0000000000.hparams.";
  std::int64_t lowest = 1'000'000'000;
  for (const std::string_view name : names_in(directory)) {
    if (!name.starts_with(prefix)) continue;
    lowest = std::min(lowest, parse_number<std::int64_t>(name.substr(prefix.size())).value_or(lowest));
  }
  const auto head = event_head(0, wall_time_now());
  record_batch records;
  records.add(head, message{}.text(3, "brain.Event:2").view());
  records.add(head, hparams_content_event(use.tag, use.content).body);
  auto first = file::create_new(directory / fmt::format("{}{:09}", prefix, lowest - 1));
  first.write(records.seal());
  first.close();
}

}  // namespace hookline::detail
