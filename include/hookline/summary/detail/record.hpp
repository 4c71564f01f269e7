#pragma once

// An event file is a sequence of records, little-endian throughout:
//
//     u64 length | u32 checksum of the length | payload, one Event | u32 checksum of the payload

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/support/detail/crc32c.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace hookline::detail {

static_assert(std::endian::native == std::endian::little, "hookline: event files need a little-endian machine");

inline constexpr std::size_t record_header_size = 12;
inline constexpr std::size_t record_overhead = 16;

[[nodiscard]] constexpr std::uint32_t masked(std::uint32_t crc) noexcept { return std::rotr(crc, 15) + 0xA282EAD8U; }

[[nodiscard]] inline std::uint32_t record_checksum(const char* bytes, std::size_t size) noexcept {
  return masked(crc32c(std::as_bytes(std::span{bytes, size})));
}

[[nodiscard]] inline std::uint32_t record_checksum(std::string_view bytes) noexcept {
  return record_checksum(bytes.data(), bytes.size());
}

#ifdef HOOKLINE_CRC_TARGET
/// Entry n is the state that n bytes of zero turn into CRC-32C's initial one.
inline constexpr auto crc_before_zeros = [] {
  std::array<std::uint32_t, 8> states{};
  std::uint32_t state = 0xFFFFFFFF;
  for (auto& entry : states) {
    entry = state;
    for (int bit = 0; bit < 8; ++bit) state = state >> 31U != 0 ? ((state ^ 0x82F63B78U) << 1U) | 1U : state << 1U;
  }
  return states;
}();

/// record_checksum for a few words. It pads the front with zeros, so that no odd bytes are left to take singly.
struct short_checksum {
  HOOKLINE_CRC_TARGET std::uint32_t operator()(const char* bytes, std::size_t size) const noexcept {
    const std::size_t padding = -size % 8;
    auto crc = crc_step(crc_before_zeros[padding], load<std::uint64_t>(bytes) << (8 * padding));
    for (auto at = 8 - padding; at != size; at += 8) crc = crc_step(crc, load<std::uint64_t>(bytes + at));
    return masked(~crc);
  }
};

template <class Work, class... Arguments>
HOOKLINE_CRC_TARGET [[HOOKLINE_FLATTEN]] auto run_with_crc_instruction(Work work, Arguments... arguments) noexcept {
  return work(short_checksum{}, arguments...);
}
#endif

template <class Work, class... Arguments>
auto run_with_any_cpu(Work work, Arguments... arguments) noexcept {
  return work([](const char* bytes, std::size_t size) { return record_checksum(bytes, size); }, arguments...);
}

/// Calls `work(checksum, arguments...)`, compiled with the quickest record_checksum for eight bytes or a little more.
template <class Work, class... Arguments>
[[HOOKLINE_ALWAYS_INLINE]] inline auto with_short_checksum(Work work, Arguments... arguments) noexcept {
#ifdef HOOKLINE_CRC_TARGET
  if (cpu_has_crc()) [[likely]]
    return run_with_crc_instruction(work, arguments...);
#endif
  return run_with_any_cpu(work, arguments...);
}

/// Fills in the checksums of whole records whose lengths and payloads are in place.
inline void seal_records(std::span<char> records) noexcept {
  with_short_checksum([records](auto checksum) {
    for (char* record = records.data(); record != records.data() + records.size();) {
      const auto length = load<std::uint64_t>(record);
      char* payload = store(record + sizeof length, checksum(record, sizeof length));
      const bool is_short = length >= 8 && length < 1024;
      record = store(payload + length, is_short ? checksum(payload, length) : record_checksum(payload, length));
    }
  });
}

}  // namespace hookline::detail
