#pragma once

#include <hookline/support/config.hpp>

#include <hookline/support/os/process.hpp>

#include <boost/crc.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#ifdef HOOKLINE_ARM_64
#include <arm_acle.h>
#endif

namespace hookline::detail {

/// Multiplies two polynomials modulo CRC-32C's, in its reflected bit order.
[[nodiscard]] constexpr std::uint32_t crc_multiply(std::uint32_t a, std::uint32_t b) noexcept {
  std::uint32_t product = 0;
  for (std::uint32_t bit = 1U << 31U; bit != 0; bit >>= 1U) {
    product ^= (a & bit) != 0 ? b : 0;
    b = (b >> 1U) ^ ((b & 1U) != 0 ? 0x82F63B78U : 0);
  }
  return product;
}

/// The factor that moves a checksum past this many bytes.
[[nodiscard]] constexpr std::uint32_t crc_shift(std::uint64_t bytes) noexcept {
  std::uint32_t factor = 1U << 31U;
  for (std::uint32_t power = 1U << 23U; bytes != 0; bytes >>= 1U, power = crc_multiply(power, power)) {
    if ((bytes & 1U) != 0) factor = crc_multiply(factor, power);
  }
  return factor;
}

/// The checksum of two pieces joined, from the checksum of each.
[[nodiscard]] constexpr std::uint32_t crc32c_join(std::uint32_t first, std::uint32_t second,
                                                  std::uint64_t second_size) noexcept {
  return crc_multiply(first, crc_shift(second_size)) ^ second;
}

[[nodiscard]] inline std::uint32_t crc32c_by_table(std::span<const std::byte> bytes, std::uint32_t before) noexcept {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc32c_join(before, crc.checksum(), bytes.size());
}

#ifdef HOOKLINE_CRC_TARGET
[[nodiscard]] inline bool cpu_has_crc() noexcept {
#ifdef HOOKLINE_X86_64
  return HOOKLINE_CPU_SUPPORTS("sse4.2");
#else
  return arm_has_crc();
#endif
}

HOOKLINE_CRC_TARGET inline std::uint32_t crc_step(std::uint32_t crc, std::uint64_t word) noexcept {
  return static_cast<std::uint32_t>(HOOKLINE_CRC_WORD(crc, word));
}
HOOKLINE_CRC_TARGET inline std::uint32_t crc_step(std::uint32_t crc, std::byte byte) noexcept {
  return HOOKLINE_CRC_BYTE(crc, static_cast<std::uint8_t>(byte));
}

HOOKLINE_CRC_TARGET inline std::uint32_t crc32c_by_instruction(std::span<const std::byte> bytes,
                                                               std::uint32_t before) noexcept {
  const auto word_at = [&bytes](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return word;
  };
  // The instruction takes three cycles and can start on each, so three independent streams keep it busy.
  constexpr std::size_t stream = 16384;
  constexpr std::uint32_t past_stream = crc_shift(stream);
  std::uint32_t crc = ~before;
  for (; bytes.size() >= 3 * stream; bytes = bytes.subspan(3 * stream)) {
    std::uint32_t second = 0;
    std::uint32_t third = 0;
    for (std::size_t i = 0; i < stream; i += 8) {
      crc = crc_step(crc, word_at(i));
      second = crc_step(second, word_at(stream + i));
      third = crc_step(third, word_at((2 * stream) + i));
    }
    crc = crc_multiply(crc_multiply(crc, past_stream) ^ second, past_stream) ^ third;
  }
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) crc = crc_step(crc, word_at(0));
  for (const std::byte byte : bytes) crc = crc_step(crc, byte);
  return ~crc;
}
#endif

/// CRC-32C of the bytes, continuing from the checksum of those before them.
[[nodiscard]] inline std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t before = 0) noexcept {
#ifdef HOOKLINE_CRC_TARGET
  if (cpu_has_crc()) return crc32c_by_instruction(bytes, before);
#endif
  return crc32c_by_table(bytes, before);
}

}  // namespace hookline::detail
