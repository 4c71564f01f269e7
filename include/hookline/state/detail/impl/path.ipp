#pragma once

#include <hookline/state/detail/path.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE bool is_placeholder(std::string_view name, const tensor_view& view) {
  const auto last = name.substr(name.find_last_of("./") + 1);
  return (last == empty_element || last == empty_value) && view.size() == 0;
}

HOOKLINE_INLINE bool is_within(std::string_view name, std::string_view path) {
  return name.starts_with(path) &&
         (path.empty() || path.ends_with('/') || name.size() == path.size() || name[path.size()] == '.');
}

HOOKLINE_INLINE std::string escape_key(std::string_view key) {
  std::string step = key.empty() ? "%" : "";
  for (const char letter : key) {
    const bool is_special = letter == '.' || letter == '/' || letter == '#' || letter == '%';
    step += is_special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return step;
}

HOOKLINE_INLINE std::string unescape_key(std::string_view step) {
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

HOOKLINE_INLINE std::int64_t integer_key(std::string_view step) {
  if (step.starts_with('-')) return parse_number<std::int64_t>(step).value_or(0);
  return static_cast<std::int64_t>(parse_number<std::uint64_t>(step).value_or(0));
}

}  // namespace hookline::detail
