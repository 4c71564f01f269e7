#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>

namespace hookline::detail {

/// The number that the whole text spells.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return problem == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

}  // namespace hookline::detail
