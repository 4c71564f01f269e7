#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The length of the well-formed character that non-empty text starts with, or 0.
[[nodiscard]] constexpr std::size_t utf8_length(std::string_view text) noexcept {
  const auto byte = [text](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // The range of the second byte rules out overlong forms, surrogates and anything past U+10FFFF.
  const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

/// The length of the well-formed start of the text. It passes over ASCII a word at a time.
[[nodiscard]] inline std::size_t utf8_prefix(std::string_view text) noexcept {
  std::size_t done = 0;
  while (done < text.size()) {
    for (std::uint64_t word = 0; text.size() - done > sizeof word; done += sizeof word) {
      std::memcpy(&word, text.data() + done, sizeof word);
      if ((word & 0x8080'8080'8080'8080U) == 0) continue;
      while (static_cast<unsigned char>(text[done]) < 0x80) ++done;
      break;
    }
    const auto length = utf8_length({text.data() + done, text.size() - done});
    if (length == 0) break;
    done += length;
  }
  return done;
}

[[nodiscard]] inline bool is_utf8(std::string_view text) noexcept { return utf8_prefix(text) == text.size(); }

/// The text, with U+FFFD for each byte that is not part of a well-formed character.
[[nodiscard]] inline std::string repaired_utf8(std::string_view text) {
  std::string repaired;
  while (true) {
    const auto length = utf8_prefix(text);
    repaired.append(text, 0, length);
    if (length == text.size()) return repaired;
    repaired += "\xEF\xBF\xBD";
    text.remove_prefix(length + 1);
  }
}

}  // namespace hookline::detail
