#pragma once

// The one header that includes nlohmann/json, which is slow to compile.

#include <hookline/support/config.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The length of the well-formed UTF-8 character that the text starts with, or 0.
[[nodiscard]] constexpr std::size_t utf8_length(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  if (length > text.size()) return 0;
  // The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF.
  unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (std::size_t i = 1; i < length; ++i, low = 0x80, high = 0xBF) {
    if (const auto byte = static_cast<unsigned char>(text[i]); byte < low || byte > high) return 0;
  }
  return length;
}

/// Appends the text as a JSON string. Returns false if bytes that are not UTF-8 had to be replaced by U+FFFD.
[[gnu::noinline]] inline bool append_json_quoted(std::string& json, std::string_view text) {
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

/// Passes a JSON text's parts to a handler, with no tree built. The handler has `open(bracket)`, `close()`,
/// `key(text)`, `text(text)`, `count(number)`, `null()`, `other()` and `malformed(offset)`, and stops by throwing, or
/// by returning false from `close`.
template <class Handler>
void parse_json(std::string_view json, Handler& handler) {
  struct events {
    Handler& to;

    // clang-format off
    bool start_object(std::size_t) { to.open('{'); return true; }
    bool start_array(std::size_t) { to.open('['); return true; }
    bool end_object() { return to.close(); }
    bool end_array() { return to.close(); }
    bool key(std::string& text) { to.key(text); return true; }
    bool string(std::string& text) { to.text(text); return true; }
    bool number_unsigned(std::uint64_t number) { to.count(number); return true; }
    bool null() { to.null(); return true; }
    bool boolean(bool) { to.other(); return true; }
    bool number_integer(std::int64_t) { to.other(); return true; }
    bool number_float(double, const std::string&) { to.other(); return true; }
    bool binary(nlohmann::json::binary_t&) { to.other(); return true; }
    bool parse_error(std::size_t at, const std::string&, const std::exception&) { to.malformed(at); return false; }
    // clang-format on
  } sink{handler};
  nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &sink);
}

}  // namespace hookline::detail
