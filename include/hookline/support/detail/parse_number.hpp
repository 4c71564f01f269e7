#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>
#include <version>

#ifndef __cpp_lib_to_chars
#include <cmath>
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
  const double sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0) text.remove_prefix(1);
  if (text == "inf") return sign * std::numeric_limits<double>::infinity();
  if (text == "nan") return std::copysign(std::numeric_limits<double>::quiet_NaN(), sign);
  if (text.find_first_of(".0123456789") != 0 || text.find_first_not_of(".0123456789eE+-") != std::string_view::npos) {
    return std::nullopt;
  }
  std::istringstream in{std::string{text}};
  in.imbue(std::locale::classic());
  double number = 0;
  // libc++ reads a subnormal number correctly, and then reports that it is out of range.
  const bool is_read = in >> number || std::fpclassify(number) == FP_SUBNORMAL;
  return is_read && in.eof() ? std::optional{sign * number} : std::nullopt;
}
#endif

}  // namespace hookline::detail
