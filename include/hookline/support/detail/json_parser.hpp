#pragma once

// The one header that includes nlohmann/json. It is slow to compile, so only `impl` files may reach it.

#include <hookline/support/detail/function_ref.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#if (NLOHMANN_JSON_VERSION_MAJOR * 100) + NLOHMANN_JSON_VERSION_MINOR < 308
#error "hookline needs nlohmann/json 3.8 or later"
#endif

namespace hookline::detail {

/// One piece of a JSON text.
struct json_token {
  enum class kind : std::uint8_t {
    open_object,
    close_object,
    open_list,
    close_list,
    key,
    string,
    count,  ///< A whole number that is not negative.
    null,
    other_value,
    malformed,  ///< The text is not JSON from here on, and no token follows.
  };

  kind is;
  std::size_t end;  ///< The number of bytes up to the token's end.
  /// A key's or a string's text, valid during the call. Of a malformed token, "a comma" or "a colon" if one is missing.
  std::string_view text{};
  std::uint64_t count = 0;
};

/// Takes a token, and returns whether it wants the next.
using json_visitor = function_ref<bool(const json_token&)>;

/// Walks over a text and lets its owner see how far it has come, which nlohmann tells a handler only on an error.
struct json_cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* place;
  const char** reached;

  reference operator*() const noexcept { return *place; }
  json_cursor& operator++() noexcept {
    *reached = ++place;
    return *this;
  }
  bool operator==(const json_cursor& other) const noexcept { return place == other.place; }
};

// With a handler that no other file can name, an optimiser sees that sax_parse is only ever asked for JSON, and drops
// its readers of binary formats. They are more than half of its code. Every file's copy of the handler is the same.
namespace {

/// The handler that nlohmann's sax_parse calls. It turns each event into a token.
class json_sax_handler {
 public:
  json_sax_handler(std::string_view json, json_visitor visit) : json_{json}, reached_{json.data()}, visit_{visit} {}

  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` gives the size.
  [[nodiscard]] json_cursor begin() noexcept { return {json_.data(), &reached_}; }
  [[nodiscard]] json_cursor end() noexcept { return {json_.data() + json_.size(), &reached_}; }

  bool start_object(std::size_t /*size*/) { return pass({kind::open_object, bytes_read()}); }
  bool end_object() { return pass({kind::close_object, bytes_read()}); }
  bool start_array(std::size_t /*size*/) { return pass({kind::open_list, bytes_read()}); }
  bool end_array() { return pass({kind::close_list, bytes_read()}); }
  bool key(const std::string& text) { return pass({kind::key, bytes_read(), text}); }
  bool string(const std::string& text) { return pass({kind::string, bytes_read(), text}); }
  bool number_unsigned(std::uint64_t count) { return pass({kind::count, end_of_number(), {}, count}); }
  bool number_integer(std::int64_t /*number*/) { return pass({kind::other_value, end_of_number()}); }
  bool number_float(double /*number*/, const std::string& /*text*/) {
    return pass({kind::other_value, end_of_number()});
  }
  bool boolean(bool /*value*/) { return pass({kind::other_value, bytes_read()}); }
  bool null() { return pass({kind::null, bytes_read()}); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool parse_error(std::size_t position, const std::string& /*token*/, const std::exception& /*cause*/) {
    pass({kind::malformed, position, missing_separator()});
    return false;
  }

 private:
  using kind = json_token::kind;

  bool pass(const json_token& token) {
    last_kind_ = token.is;
    last_end_ = token.end;
    return visit_(token);
  }

  [[nodiscard]] std::size_t bytes_read() const noexcept { return static_cast<std::size_t>(reached_ - json_.data()); }

  /// The parser reads one byte past a number, unless the text ends there.
  [[nodiscard]] std::size_t end_of_number() const noexcept {
    const bool is_digit = reached_[-1] >= '0' && reached_[-1] <= '9';
    return bytes_read() - (is_digit ? 0 : 1);
  }

  [[nodiscard]] std::string_view missing_separator() const {
    if (last_kind_ == kind::open_object || last_kind_ == kind::open_list) return {};
    const auto rest = json_.substr(std::min(json_.find_first_not_of(" \t\r\n", last_end_), json_.size()));
    if (last_kind_ == kind::key) return rest.starts_with(':') ? "" : "a colon";
    return rest.starts_with(',') ? "" : "a comma";
  }

  std::string_view json_;
  const char* reached_;
  json_visitor visit_;
  kind last_kind_ = kind::open_list;  // Before the first token, as after a bracket, no separator is due.
  std::size_t last_end_ = 0;
};

}  // namespace

/// Hands the visitor each token in order, until it returns false or throws. It builds no tree, and does not recurse.
inline void parse_json(std::string_view json, json_visitor visit) {
  json_sax_handler handler{json, visit};
  nlohmann::json::sax_parse(handler.begin(), handler.end(), &handler);
}

}  // namespace hookline::detail
