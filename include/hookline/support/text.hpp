#pragma once

#include <hookline/support/format.hpp>

#include <string>
#include <string_view>

namespace hookline {
namespace detail {

/// Escapes control characters, so that a user's text cannot steer a terminal. Those in `kept` stay.
[[nodiscard, gnu::noinline]] inline std::string printable(std::string_view text, std::string_view kept = {}) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool opens_c1_control =
        byte == 0xC2 && i + 1 < text.size() && (static_cast<unsigned char>(text[i + 1]) & 0xE0U) == 0x80;
    if (opens_c1_control) {
      shown += formatted("\\x{:02x}", static_cast<unsigned char>(text[++i]));
    } else if ((byte < 0x20 || byte == 0x7F) && kept.find(text[i]) == std::string_view::npos) {
      shown += formatted("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

}  // namespace detail

using detail::printable;

}  // namespace hookline
