#pragma once

// The one header that includes nlohmann/json, which is slow to compile.

#include <hookline/support/config.hpp>
#include <hookline/support/utf8.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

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
