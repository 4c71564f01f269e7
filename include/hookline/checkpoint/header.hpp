#pragma once

#include <fmt/format.h>
#include <hookline/checkpoint/format.hpp>
#include <hookline/checkpoint/header_parser.hpp>
#include <hookline/support/detail/json.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

[[nodiscard]] inline const state_entry* find_duplicate(const std::vector<saved_entry>& index) {
  const auto twin = std::adjacent_find(index.begin(), index.end(), [](auto a, auto b) { return a.name == b.name; });
  return twin == index.end() ? nullptr : twin->entry;
}

/// Completes the object that the seal opens. What it says of the file itself is never taken from the caller.
inline void append_metadata(std::string& head, const text_map& metadata, std::size_t data_bytes) {
  namespace keys = metadata_key;
  head += fmt::format(R"(,"{}":"{}","{}":"{}")", keys::format, checkpoint_format, keys::data_bytes, data_bytes);
  for (const auto& [key, value] : metadata) {
    if (key == keys::header_crc || key == keys::data_crc || key == keys::format || key == keys::data_bytes) continue;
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
  for (std::size_t axis = 0; axis < view.rank(); ++axis) append_number(head, axis == 0 ? "" : ",", view.shape[axis]);
  append_number(head, R"(],"data_offsets":[)", offset);
  append_number(head, ",", offset + view.size_bytes());
  head += "]}";
}

/// The length field and the header, yet to be sealed.
[[nodiscard]] inline std::string encode_head(std::span<const state_entry> entries, const packing& layout,
                                                            const text_map& metadata) {
  const auto require_fit = [&](std::size_t length) {
    if (length <= max_header_bytes) return;
    fail("{} entries need a header of {} bytes or more, and the limit is {}", entries.size(), length, max_header_bytes);
  };
  std::size_t least_length = 0;
  for (const auto& entry : entries) least_length += entry.name.size() + shortest_entry;
  require_fit(least_length);
  if (const auto* twin = find_duplicate(index_by_name(entries))) {
    fail("two entries are named '{}'", printable(twin->name));
  }

  std::string head(length_field, '\0');
  head += blank_seal;
  append_metadata(head, metadata, layout.size());
  for (std::size_t i = 0; i < entries.size(); ++i) append_entry(head, entries[i], layout.offset_of(i));
  head += '}';
  // Large data starts on a page, so that the kernel copies whole pages.
  head.append(-head.size() % (layout.size() > (1U << 20U) ? 4096 : 8), ' ');
  const std::uint64_t length = head.size() - length_field;
  require_fit(length);
  std::memcpy(head.data(), &length, sizeof length);
  return head;
}

/// The length field and the header of a file's bytes.
[[nodiscard]] inline std::string_view head_of(std::string_view bytes, std::string_view file) {
  if (bytes.size() < length_field) fail_damaged(file, "it has only {} bytes", bytes.size());
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > max_header_bytes) {
    fail_damaged(file, "its header claims {} bytes, and the limit is {}", length, max_header_bytes);
  }
  if (length > bytes.size() - length_field) fail_damaged(file, "it ends inside its header");
  return bytes.substr(0, length_field + length);
}

inline void require_data_size(std::uint64_t expected, std::uint64_t found, std::string_view file) {
  if (expected != found) fail_damaged(file, "expected {} bytes of data, found {}", expected, found);
}

/// The entries must cover the data, each byte once.
inline void require_tiling(std::vector<byte_range> ranges, std::uint64_t data_size,
                                             std::string_view file) {
  sort_by(ranges, [](byte_range range) { return std::pair{range.begin, range.end}; });
  std::uint64_t covered = 0;
  for (const auto [begin, end] : ranges) {
    if (begin < covered) fail_damaged(file, "two entries overlap at byte {} of the data", begin);
    if (begin > covered) fail_damaged(file, "there is a hole at byte {} of the data", covered);
    covered = end;
  }
  require_data_size(covered, data_size, file);
}

/// Checks the header's checksum, if it has one, and all that the header says against the size of the data.
[[nodiscard]] inline file_header decode_head(std::string_view head, std::uint64_t data_size,
                                                            std::string_view file, bool metadata_only = false) {
  if (is_sealed(head) && head.substr(header_crc_at, crc_digits) != header_crc_of(head)) {
    fail_damaged(file, "the checksum of its header does not match");
  }
  auto header = header_parser{head.substr(length_field), file}.parse(metadata_only);
  auto& metadata = header.metadata;
  if (is_sealed(head)) {
    require_data_size(parse_number<std::uint64_t>(metadata[metadata_key::data_bytes]).value_or(0), data_size, file);
  } else if (metadata.contains(metadata_key::header_crc) || metadata.contains(metadata_key::data_crc)) {
    fail_damaged(file, "its checksums are out of place; a tool that rewrites it must drop the hookline.* metadata");
  }
  if (metadata_only) return header;
  require_tiling(header.ranges, data_size, file);
  header.index = index_by_name(header.entries);
  if (const auto* twin = find_duplicate(header.index)) {
    fail_damaged(file, "two entries are named '{}'", printable(twin->name));
  }
  return header;
}

}  // namespace hookline::detail
