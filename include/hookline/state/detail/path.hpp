#pragma once

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace hookline {

namespace detail {

/// Out of line, since each use of the map's own operator[] is a great deal of code.
inline void set_text(text_map& texts, std::string_view name, std::string_view text) { texts[std::string{name}] = text; }

/// The library's own entries start with this.
inline constexpr std::string_view reserved_prefix = "hookline/";

// A container's element exists if an entry lies at or below its path. One that has no entries of its own leaves a
// placeholder there: an empty tensor under one of these names.
inline constexpr std::string_view empty_element = "#empty";
inline constexpr std::string_view empty_value = "#some";

[[nodiscard]] inline bool is_placeholder(std::string_view name, const tensor_view& view) {
  const auto last = name.substr(name.find_last_of("./") + 1);
  return (last == empty_element || last == empty_value) && view.size() == 0;
}

/// Whether the name is this path, or lies below it.
[[nodiscard]] inline bool is_within(std::string_view name, std::string_view path) {
  return name.starts_with(path) &&
         (path.empty() || path.ends_with('/') || name.size() == path.size() || name[path.size()] == '.');
}

/// Makes a map's key one step of a path.
[[nodiscard]] inline std::string escape_key(std::string_view key) {
  std::string step = key.empty() ? "%" : "";
  for (const char letter : key) {
    const bool is_special = letter == '.' || letter == '/' || letter == '#' || letter == '%';
    step += is_special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return step;
}

[[nodiscard]] inline std::string unescape_key(std::string_view step) {
  std::string key;
  for (std::size_t i = 0; i < step.size(); ++i) {
    if (step[i] != '%') {
      key += step[i];
    } else if (const auto code = parse_number<unsigned char>(step.substr(i + 1, 2), 16)) {
      key += static_cast<char>(*code);
      i += 2;
    }
  }
  return key;
}

}  // namespace detail
}  // namespace hookline
