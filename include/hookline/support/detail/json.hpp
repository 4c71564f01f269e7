#pragma once

// The one header that includes nlohmann/json. It takes the lexer alone where that has a header of its own, since the
// rest adds a second to every user's build.

#include <hookline/support/error.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <fmt/format.h>
#if __has_include(<nlohmann/detail/input/lexer.hpp>) && !defined(INCLUDE_NLOHMANN_JSON_HPP_)
#include <nlohmann/detail/input/lexer.hpp>
#else
#include <nlohmann/json.hpp>
#endif

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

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

/// The text is not JSON, or not the JSON that was expected.
class json_error : public error {
 public:
  using error::error;
};

/// Reads JSON front to back, as its caller expects it, and builds no tree:
///
///     for (json.open('['); json.has_next(']');) use(json.count());
class json_reader {
 public:
  explicit json_reader(std::string_view json)
      : lexer_{nlohmann::detail::input_adapter(json.data(), json.data() + json.size())} {
    advance();
  }

  void open(char bracket) {
    bracket == '{' ? expect(token::begin_object, "an object") : expect(token::begin_array, "a list");
    is_at_first_ = true;
  }

  /// Steps to the next item of the object or list that ends in this bracket, or past that bracket.
  [[nodiscard]] bool has_next(char bracket) {
    if (accept(bracket == '}' ? token::end_object : token::end_array)) return false;
    if (!is_at_first_) expect(token::value_separator, "a comma");
    return true;
  }

  [[nodiscard]] std::string key() {
    auto name = text();
    expect(token::name_separator, "a colon");
    return name;
  }

  [[nodiscard]] std::string text() {
    std::string value = lexer_.get_string();
    expect(token::value_string, "a string");
    return value;
  }

  [[nodiscard]] std::uint64_t count() {
    const auto value = lexer_.get_number_unsigned();
    expect(token::value_unsigned, "a count");
    return value;
  }

  [[nodiscard]] bool skip_null() { return accept(token::literal_null); }

  /// Passes over any value that nests no deeper than this.
  void skip(int most, int depth = 0) {
    for (const auto plain : {token::literal_true, token::literal_false, token::literal_null, token::value_string,
                             token::value_unsigned, token::value_integer, token::value_float}) {
      if (accept(plain)) return;
    }
    if (depth == most) refuse(fmt::format("less nesting (at most {} levels)", most).c_str());
    const bool is_object = token_ == token::begin_object;
    for (open(is_object ? '{' : '['); has_next(is_object ? '}' : ']'); skip(most, depth + 1)) {
      if (is_object) static_cast<void>(key());
    }
  }

  void finish() { expect(token::end_of_input, "the end"); }

  [[noreturn]] void refuse(const char* expected) const {
    fail<json_error>("expected {} at byte {}", expected, lexer_.get_position().chars_read_total);
  }

 private:
  using input = decltype(nlohmann::detail::input_adapter(std::declval<const char*>(), std::declval<const char*>()));
  struct value_types {
    using number_integer_t = std::int64_t;
    using number_unsigned_t = std::uint64_t;
    using number_float_t = double;
    using string_t = std::string;
  };
  using lexer = nlohmann::detail::lexer<value_types, input>;
  using token = lexer::token_type;

  void advance() {
    token_ = lexer_.scan();
    is_at_first_ = false;
  }

  bool accept(token wanted) {
    if (token_ != wanted) return false;
    advance();
    return true;
  }

  void expect(token wanted, const char* description) {
    if (!accept(wanted)) refuse(description);
  }

  lexer lexer_;
  token token_{};
  bool is_at_first_ = false;
};

}  // namespace hookline::detail
