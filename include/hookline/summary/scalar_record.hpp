#pragma once

// The usual record, a scalar with a short tag, has a fixed layout that is quicker to handle directly:
//
//     09 wall_time | 10 step | 2A size | 0A size | 0A size tag | 15 value

#include <hookline/summary/event.hpp>
#include <hookline/summary/record.hpp>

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
[[gnu::always_inline]] inline char* put_scalar_record(char* record, std::string_view tag, float value,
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

/// Reads a record of that layout from the front of the bytes, and returns its size. Returns 0 for any other record, for
/// a wrong checksum, and near the end of the bytes.
struct scalar_record_parser {
  std::size_t operator()(auto checksum, std::span<const char> bytes, scalar_point* point) const noexcept {
    if (bytes.size() < max_scalar_record) return 0;
    const auto length = load<std::uint64_t>(bytes.data());
    const char* const payload = bytes.data() + record_header_size;
    if (payload[0] != '\x09' || payload[9] != '\x10') return 0;
    const char* next = payload + 10;
    std::uint64_t step = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(*next++);
      step |= (byte & 0x7FU) << shift;
      if (byte < 0x80) break;
      if (shift == 56) return 0;
    }
    const std::uint64_t tag_size = length - static_cast<std::uint64_t>(next - payload) - 11;
    if (tag_size > max_short_tag || (load<std::uint64_t>(next) & 0xFFFF'FFFF'FFFFU) != scalar_keys(tag_size) ||
        payload[length - 5] != '\x15' || checksum(bytes.data(), 8) != load<std::uint32_t>(bytes.data() + 8) ||
        checksum(payload, length) != load<std::uint32_t>(payload + length)) {
      return 0;
    }
    if (point->tag.size() != tag_size) resize(point->tag, tag_size);
    copy_short({next + 6, tag_size}, point->tag.data());
    point->step = static_cast<std::int64_t>(step);
    point->value = load<float>(payload + length - 4);
    point->wall_time = load<double>(payload + 1);
    return length + record_overhead;
  }

  [[gnu::noinline]] static void resize(std::string& tag, std::size_t size) { tag.resize(size); }
};

/// The size of the whole records at the front of the bytes that plainly are summaries. Only their lengths are verified.
[[nodiscard]] inline std::size_t leading_summaries(std::span<const char> bytes) noexcept {
  return with_short_checksum([bytes](auto checksum) {
    std::size_t size = 0;
    while (bytes.size() - size >= max_scalar_record) {
      const char* const record = bytes.data() + size;
      const char* const payload = record + record_header_size;
      const auto length = load<std::uint64_t>(record);
      const auto step_size = (std::countr_zero(~load<std::uint64_t>(payload + 10) & 0x8080'8080'8080'8080U) / 8) + 1;
      const bool is_summary =
          payload[0] == '\x09' && payload[9] == '\x10' && step_size <= 8 && payload[10 + step_size] == '\x2A';
      if (!is_summary || length > bytes.size() - size - record_overhead ||
          checksum(record, 8) != load<std::uint32_t>(record + 8))
        break;
      size += length + record_overhead;
    }
    return size;
  });
}

}  // namespace hookline::detail
