#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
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

[[nodiscard]] inline bool is_ascii(std::string_view text) noexcept {
  unsigned seen = 0;
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  return seen < 0x80;
}

[[nodiscard, gnu::noinline]] inline bool is_utf8(std::string_view text) noexcept {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    const auto length = utf8_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

/// The text, with U+FFFD for each byte that is not part of a well-formed character.
[[nodiscard, gnu::noinline]] inline std::string repaired_utf8(std::string_view text) {
  if (is_ascii(text)) return std::string{text};
  std::string repaired;
  while (!text.empty()) {
    const auto length = utf8_length(text);
    repaired += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return repaired;
}

}  // namespace hookline::detail
