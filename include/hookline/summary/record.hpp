#pragma once

// An event file is a sequence of records, little-endian throughout:
//
//     u64 length | u32 checksum of the length | payload, one Event | u32 checksum of the payload

#include <hookline/support/crc32c.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace hookline::detail {

static_assert(std::endian::native == std::endian::little, "hookline: event files need a little-endian machine");

inline constexpr std::size_t record_header_size = 12;
inline constexpr std::size_t record_overhead = 16;

template <class T>
[[nodiscard]] T load(const char* from) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Returns the place after the value.
template <class T>
char* store(char* to, T value) noexcept {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

/// A CRC-32C, masked as the format requires.
[[nodiscard]] inline std::uint32_t record_checksum(const char* bytes, std::size_t size) noexcept {
  return std::rotr(crc32c(std::as_bytes(std::span{bytes, size})), 15) + 0xA282EAD8U;
}

/// Fills in the checksums of whole records whose lengths and payloads are in place.
inline void seal_records(std::span<char> records) noexcept {
  for (char* record = records.data(); record != records.data() + records.size();) {
    const auto length = load<std::uint64_t>(record);
    char* payload = store(record + sizeof length, record_checksum(record, sizeof length));
    record = store(payload + length, record_checksum(payload, length));
  }
}

}  // namespace hookline::detail
