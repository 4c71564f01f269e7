#pragma once

// The usual record, a scalar with a short tag, has a fixed layout that is quicker to handle directly:
//
//     09 wall_time | 10 step | 2A size | 0A size | 0A size tag | 15 value

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/summary/detail/record.hpp>
#include <hookline/summary/detail/short_text.hpp>
#include <hookline/summary/event.hpp>

#include <protozero/varint.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The longest tag for which each size fits in a byte.
inline constexpr std::size_t max_short_tag = 118;
inline constexpr std::size_t max_scalar_record = record_overhead + 31 + max_short_tag;

/// The three keys and sizes that come before a tag, as six bytes.
[[nodiscard]] constexpr std::uint64_t scalar_keys(std::uint64_t tag_size) noexcept {
  return 0x000A'070A'092AU + (tag_size * 0x0100'0100'0100U);
}

/// Writes a record without its checksums, and returns its end.
[[HOOKLINE_ALWAYS_INLINE]] inline char* put_scalar_record(char* record, std::string_view tag, float value,
                                                          std::int64_t step, double wall_time) noexcept {
  char* const payload = record + record_header_size;
  char* next = store(store(store(payload, '\x09'), wall_time), '\x10');
  next += protozero::add_varint_to_buffer(next, static_cast<std::uint64_t>(step));
  store(next, scalar_keys(tag.size()));
  copy_short(tag, next + 6);
  next = store(store(next + 6 + tag.size(), '\x15'), value);
  store(record, static_cast<std::uint64_t>(next - payload));
  return next + sizeof(std::uint32_t);
}

/// The size of the step in an Event that starts with a time, a step of at most eight bytes and a summary. Otherwise 0.
[[nodiscard]] inline unsigned summary_step_size(const char* payload) noexcept {
  const auto last_bytes = ~load<std::uint64_t>(payload + 10) & 0x8080'8080'8080'8080U;
  if (payload[0] != '\x09' || payload[9] != '\x10' || last_bytes == 0) return 0;
  const auto size = (static_cast<unsigned>(std::countr_zero(last_bytes)) / 8) + 1;
  return payload[10 + size] == '\x2A' ? size : 0;
}

/// The value of a varint whose size is known, and at most eight.
[[nodiscard]] inline std::uint64_t short_varint(const char* bytes, unsigned size) noexcept {
  auto value = load<std::uint64_t>(bytes) & (0x7F7F'7F7F'7F7F'7F7FU >> (64 - (8 * size)));
  value -= (value & 0x7F00'7F00'7F00'7F00U) >> 1U;
  value = (value & 0x0000'3FFF'0000'3FFFU) | ((value & 0x3FFF'0000'3FFF'0000U) >> 2U);
  return (value & 0x0FFF'FFFFU) | (value >> 32U << 28U);
}

/// Reads a record of that layout, given at least max_scalar_record bytes, and returns its size. Returns 0 for any other
/// record or a wrong checksum.
struct scalar_record_parser {
  std::size_t operator()(auto checksum, const char* record, scalar_point* point) const noexcept {
    const auto length = load<std::uint64_t>(record);
    const char* const payload = record + record_header_size;
    const auto step_size = summary_step_size(payload);
    const char* const keys = payload + 10 + step_size;
    const std::uint64_t tag_size = length - step_size - 21;
    if (step_size == 0 || tag_size > max_short_tag ||
        (load<std::uint64_t>(keys) & 0xFFFF'FFFF'FFFFU) != scalar_keys(tag_size) || payload[length - 5] != '\x15' ||
        checksum(record, 8) != load<std::uint32_t>(record + 8) ||
        checksum(payload, length) != load<std::uint32_t>(payload + length)) {
      return 0;
    }
    point->step = static_cast<std::int64_t>(short_varint(payload + 10, step_size));
    point->value = load<float>(payload + length - 4);
    point->wall_time = load<double>(payload + 1);
    if (point->tag.size() != tag_size) return replace(point->tag, {keys + 6, tag_size}, length + record_overhead);
    copy_short({keys + 6, tag_size}, point->tag.data());
    return length + record_overhead;
  }

  /// Passes the size through, so that the call is a jump and the usual path saves no registers.
  [[HOOKLINE_NOINLINE]] static std::size_t replace(std::string& tag, std::string_view text, std::size_t size) noexcept {
    tag = text;
    return size;
  }
};

/// Reads the first record if it has that layout and is not near the end of the bytes. Returns its size, or else 0.
[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline std::size_t read_short_scalar(std::span<const char> bytes,
                                                                           scalar_point& point) noexcept {
  if (bytes.size() < max_scalar_record) [[unlikely]]
    return 0;
  return with_short_checksum(scalar_record_parser{}, bytes.data(), &point);
}

/// The size of the whole records at the front of the bytes that plainly are summaries. Only their lengths are verified.
[[nodiscard]] inline std::size_t leading_summaries(std::span<const char> bytes) noexcept {
  return with_short_checksum([bytes](auto checksum) {
    std::size_t size = 0;
    while (bytes.size() - size >= max_scalar_record) {
      const char* const record = bytes.data() + size;
      const auto length = load<std::uint64_t>(record);
      if (summary_step_size(record + record_header_size) == 0 || length > bytes.size() - size - record_overhead ||
          checksum(record, 8) != load<std::uint32_t>(record + 8)) {
        break;
      }
      size += length + record_overhead;
    }
    return size;
  });
}

}  // namespace hookline::detail
