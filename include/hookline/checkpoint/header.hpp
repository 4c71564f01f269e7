#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/checkpoint/header_parser.hpp>
#include <hookline/support/json.hpp>
#include <hookline/tensor/packing.hpp>
#include <hookline/tensor/state_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

[[nodiscard, gnu::noinline]] inline const state_entry* find_duplicate(std::span<const state_entry> entries) {
  const auto index = index_by_name(entries);
  const auto twin = std::adjacent_find(index.begin(), index.end(), [](auto a, auto b) { return a.name == b.name; });
  return twin == index.end() ? nullptr : twin->entry;
}

/// The length field and the header, yet to be sealed.
[[nodiscard, gnu::noinline]] inline std::string encode_head(std::span<const state_entry> entries, const packing& layout,
                                                            text_map metadata) {
  if (const auto* twin = find_duplicate(entries)) fail("two entries are named '{}'", printable(twin->name));
  metadata.erase(metadata_key::header_crc);
  metadata.erase(metadata_key::data_crc);
  metadata[metadata_key::format] = std::to_string(checkpoint_format);
  metadata[metadata_key::data_bytes] = std::to_string(layout.size());

  std::string head(length_field, '\0');
  const auto append_number = [&](auto number) {
    const fmt::format_int digits{number};
    head.append(digits.data(), digits.size());
  };
  head += blank_seal;
  for (const auto& [key, value] : metadata) head += formatted(",{}:{}", json_quoted(key), json_quoted(value));
  head += '}';
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& view = entries[i].view;
    head += ',';
    if (!append_json_quoted(head, entries[i].name) || entries[i].name == "__metadata__") {
      fail("{} cannot name an entry: a name is UTF-8, and is not __metadata__", json_quoted(entries[i].name));
    }
    ((head += R"(:{"dtype":")") += name_of(view.type)) += R"(","shape":[)";
    for (std::size_t axis = 0; axis < view.rank(); ++axis) {
      if (axis != 0) head += ',';
      append_number(view.shape[axis]);
    }
    head += R"(],"data_offsets":[)";
    append_number(layout.offset_of(i));
    head += ',';
    append_number(layout.offset_of(i) + view.size_bytes());
    head += "]}";
  }
  head += '}';
  // Large data starts on a page, so that the kernel copies whole pages.
  head.append(-head.size() % (layout.size() > (1U << 20U) ? 4096 : 8), ' ');
  const std::uint64_t length = head.size() - length_field;
  if (length > max_header_bytes) {
    fail("{} entries need a header of {} bytes, and the limit is {}", entries.size(), length, max_header_bytes);
  }
  std::memcpy(head.data(), &length, sizeof length);
  return head;
}

/// The length field and the header of a file's bytes.
[[nodiscard, gnu::noinline]] inline std::string_view head_of(std::string_view bytes, std::string_view file) {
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
[[gnu::noinline]] inline void require_tiling(std::vector<byte_range> ranges, std::uint64_t data_size,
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
[[nodiscard, gnu::noinline]] inline file_header decode_head(std::string_view head, std::uint64_t data_size,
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
  if (const auto* twin = find_duplicate(header.entries)) {
    fail_damaged(file, "two entries are named '{}'", printable(twin->name));
  }
  return header;
}

}  // namespace hookline::detail
