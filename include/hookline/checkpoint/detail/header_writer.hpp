#pragma once

#include <hookline/checkpoint/detail/header.hpp>
#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/detail/seal.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/support/detail/json.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Completes the object that the seal opens. What it says of the file itself is never taken from the caller.
inline void append_metadata(std::string& head, const text_map& metadata, std::size_t data_bytes,
                            std::string_view frozen_file) {
  namespace keys = metadata_key;
  head +=
      fmt::format(R"(,"{}":"{}","{}":"{}")", keys::format, frozen_file.empty() ? 1 : 2, keys::data_bytes, data_bytes);
  if (!frozen_file.empty()) {
    head += fmt::format(R"(,"{}":"{}","{}":"{}")", keys::features, keys::frozen_feature, keys::frozen, frozen_file);
  }
  if (!metadata.contains(keys::framework)) head += fmt::format(R"(,"{}":"pt")", keys::framework);
  for (const auto& [key, value] : metadata) {
    if (std::find(std::begin(keys::of_the_file), std::end(keys::of_the_file), key) != std::end(keys::of_the_file))
      continue;
    head += fmt::format(",{}:{}", json_quoted(key), json_quoted(value));
  }
  head += '}';
}

inline void append_number(std::string& head, std::string_view before, std::uint64_t number) {
  const fmt::format_int digits{number};
  head.append(before).append(digits.data(), digits.size());
}

inline void append_entry(std::string& head, const state_entry& entry, std::size_t offset) {
  head += ',';
  if (!append_json_quoted(head, entry.name) || entry.name == "__metadata__") {
    fail("{} cannot name an entry: a name is UTF-8, and is not __metadata__", json_quoted(entry.name));
  }
  const auto& view = entry.view;
  head.append(R"(:{"dtype":")").append(name_of(view.type)).append(R"(","shape":[)");
  for (std::size_t axis = 0; axis < view.rank(); ++axis)
    append_number(head, axis == 0 ? "" : ",", static_cast<std::uint64_t>(view.shape[axis]));
  append_number(head, R"(],"data_offsets":[)", offset);
  append_number(head, ",", offset + view.size_bytes());
  head += "]}";
}

inline void require_distinct_names(std::span<const state_entry> entries) {
  if (const auto* twin = find_duplicate(index_by_name(entries)))
    fail("two entries are named '{}'", printable(twin->name));
}

/// The length field and the header, yet to be sealed.
[[nodiscard]] inline std::string encode_head(std::span<const state_entry> entries, const packing& layout,
                                             const text_map& metadata, std::string_view frozen_file = {}) {
  const auto require_fit = [&](std::size_t length) {
    if (length <= max_header_bytes) return;
    fail("{} entries need a header of {} bytes or more, and the limit is {}", entries.size(), length, max_header_bytes);
  };
  std::size_t least_length = 0;
  for (const auto& entry : entries) least_length += entry.name.size() + shortest_entry;
  require_fit(least_length);
  require_distinct_names(entries);

  std::string head(length_field, '\0');
  head += blank_seal;
  append_metadata(head, metadata, layout.size(), frozen_file);
  for (std::size_t i = 0; i < entries.size(); ++i) append_entry(head, entries[i], layout.offset_of(i));
  head += '}';
  // Large data starts on a page, so that it can be written past the cache.
  head.append(-head.size() % (layout.size() >= (1U << 20U) ? 4096 : 8), ' ');
  const std::uint64_t length = head.size() - length_field;
  require_fit(length);
  std::memcpy(head.data(), &length, sizeof length);
  return head;
}

}  // namespace hookline::detail
