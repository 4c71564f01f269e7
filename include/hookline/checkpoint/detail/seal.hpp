#pragma once

// The seal is the two checksums that open each of our headers, at fixed places. A "head" is a file's length field and
// its header.

#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/format.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hookline::detail {

static_assert(std::endian::native == std::endian::little, "hookline: checkpoints need a little-endian machine");

inline constexpr std::size_t length_field = sizeof(std::uint64_t);

/// How our headers start, in every version of the format. The digits are filled in last.
inline constexpr std::string_view blank_seal =
    R"({"__metadata__":{"hookline.header_crc32c":"00000000","hookline.data_crc32c":"00000000")";
inline constexpr std::size_t crc_digits = 8;
inline constexpr std::size_t header_crc_at = length_field + blank_seal.find('0');
inline constexpr std::size_t data_crc_at = length_field + blank_seal.rfind('0') + 1 - crc_digits;

[[nodiscard]] inline std::string crc_text(std::uint32_t crc) { return fmt::format("{:08x}", crc); }

[[nodiscard]] inline bool is_sealed(std::string_view head) {
  return head.size() >= length_field + blank_seal.size() &&
         head.substr(length_field).starts_with(blank_seal.substr(0, header_crc_at - length_field));
}

/// Covers every byte of the head but its own digits.
[[nodiscard]] inline std::string header_crc_of(std::string_view head) {
  const auto bytes = std::as_bytes(std::span{head});
  return crc_text(crc32c(bytes.subspan(header_crc_at + crc_digits), crc32c(bytes.first(header_crc_at))));
}

inline void seal(std::string& head, std::uint32_t data_crc) {
  crc_text(data_crc).copy(&head[data_crc_at], crc_digits);
  header_crc_of(head).copy(&head[header_crc_at], crc_digits);
}

}  // namespace hookline::detail
