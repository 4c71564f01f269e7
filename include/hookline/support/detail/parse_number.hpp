#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>
#include <version>

#ifndef __cpp_lib_to_chars
#include <bit>
#include <cstdint>
#include <limits>
#include <locale>
#include <sstream>
#include <string>
#endif

namespace hookline::detail {

/// The number that the whole text spells.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return problem == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

#ifndef __cpp_lib_to_chars
/// For a standard library whose from_chars reads only integers, such as libc++ before version 20.
template <>
[[nodiscard]] inline std::optional<double> parse_number<double>(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  // These are made from their bits, since -ffast-math forbids naming them.
  const std::uint64_t sign = is_negative ? std::uint64_t{1} << 63 : 0;
  if (text == "inf") return std::bit_cast<double>(sign | 0x7FF0'0000'0000'0000U);
  if (text == "nan") return std::bit_cast<double>(sign | 0x7FF8'0000'0000'0000U);
  if (text.find_first_of(".0123456789") != 0 || text.find_first_not_of(".0123456789eE+-") != std::string_view::npos) {
    return std::nullopt;
  }
  std::istringstream in{std::string{text}};
  in.imbue(std::locale::classic());
  double number = 0;
  // libc++ reads a subnormal number correctly, and then reports that it is out of range.
  const bool is_read = in >> number || (number > 0 && number < std::numeric_limits<double>::min());
  return is_read && in.eof() ? std::optional{is_negative ? -number : number} : std::nullopt;
}
#endif

}  // namespace hookline::detail
