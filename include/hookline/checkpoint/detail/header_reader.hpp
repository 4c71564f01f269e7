#pragma once

#include <hookline/checkpoint/detail/header.hpp>
#include <hookline/checkpoint/detail/header_parser.hpp>
#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/detail/seal.hpp>
#include <hookline/support/detail/git_lfs.hpp>
#include <hookline/support/detail/parse_number.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The length field and the header of a file's bytes.
[[nodiscard]] inline std::string_view head_of(std::string_view bytes, std::string_view file) {
  refuse_lfs_pointer(bytes, file);
  if (bytes.size() < length_field) fail_damaged(file, "it has only {} bytes", bytes.size());
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > max_header_bytes && bytes.starts_with("PK\3\4")) {
    fail_damaged(file, "it is a zip archive, as torch.save writes; convert it with safetensors.torch.save_file");
  }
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
inline void require_tiling(std::vector<byte_range> ranges, std::uint64_t data_size, std::string_view file) {
  std::sort(ranges.begin(), ranges.end(),
            [](byte_range a, byte_range b) { return a.begin != b.begin ? a.begin < b.begin : a.end < b.end; });
  std::uint64_t covered = 0;
  for (const auto [begin, end] : ranges) {
    if (begin < covered) fail_damaged(file, "two entries overlap at byte {} of the data", begin);
    if (begin > covered) fail_damaged(file, "there is a hole at byte {} of the data", covered);
    covered = end;
  }
  require_data_size(covered, data_size, file);
}

inline void index_entries(file_header& header, std::string_view file) {
  header.index = index_by_name(header.entries);
  if (const auto* twin = find_duplicate(header.index)) {
    fail_damaged(file, "two entries are named '{}'", printable(twin->name));
  }
}

/// Checks the header's checksum, if it has one, and all that the header says against the size of the data.
[[nodiscard]] inline file_header decode_head(std::string_view head, std::uint64_t data_size, std::string_view file,
                                             bool metadata_only = false) {
  if (is_sealed(head) && head.substr(header_crc_at, crc_digits) != header_crc_of(head)) {
    fail_damaged(file, "the checksum of its header does not match");
  }
  auto header = header_parser{file, metadata_only}.parse(head.substr(length_field));
  auto& metadata = header.metadata;
  if (is_sealed(head)) {
    require_data_size(parse_number<std::uint64_t>(metadata[metadata_key::data_bytes]).value_or(0), data_size, file);
  } else if (metadata.contains(metadata_key::header_crc) || metadata.contains(metadata_key::data_crc)) {
    fail_damaged(file, "its checksums are out of place; a tool that rewrites it must drop the hookline.* metadata");
  }
  if (metadata_only) return header;
  require_tiling(header.ranges, data_size, file);
  index_entries(header, file);
  return header;
}

}  // namespace hookline::detail
