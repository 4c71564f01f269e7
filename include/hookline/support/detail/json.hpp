#pragma once

// Writing JSON. json_parser.hpp reads it.

#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/format.hpp>

#include <string>
#include <string_view>

namespace hookline::detail {

/// Appends the text as a JSON string. Returns false if bytes that are not UTF-8 had to be replaced by U+FFFD.
inline bool append_json_quoted(std::string& json, std::string_view text) {
  bool is_exact = true;
  json += '"';
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = utf8_length(text);
    if (lead == '"' || lead == '\\') json += '\\';
    if (length == 0) {
      json += "\\ufffd";
      is_exact = false;
    } else if (lead < 0x20) {
      json += fmt::format("\\u{:04x}", lead);
    } else {
      for (const char byte : text.substr(0, length)) json += byte;
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  json += '"';
  return is_exact;
}

/// The text as a JSON string, quotes included.
[[nodiscard]] inline std::string json_quoted(std::string_view text) {
  std::string json;
  append_json_quoted(json, text);
  return json;
}

}  // namespace hookline::detail
