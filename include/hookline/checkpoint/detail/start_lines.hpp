#pragma once

#include <hookline/state/detail/path.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// One fact about a launch's start. Its line is the kind's letter, the name, a tab and the value.
struct start_line {
  enum kind : char { entry = 'e', hyperparameter = 'h', arguments = 'a', filled = 'f' };

  kind is;
  std::string name;
  std::string value;
};

/// Appends the text with each byte that could end a field, and `%`, as `%` and two hexadecimal digits.
inline void append_field(std::string& lines, std::string_view text) {
  const auto is_special = [](char letter) { return letter == '\t' || letter == '\n' || letter == '%'; };
  if (std::ranges::none_of(text, is_special)) return void(lines += text);
  for (const char letter : text) {
    if (is_special(letter)) {
      lines += fmt::format("%{:02X}", static_cast<int>(letter));
    } else {
      lines += letter;
    }
  }
}

inline void append_line(std::string& lines, start_line::kind is, std::string_view name, std::string_view value) {
  append_field(lines += static_cast<char>(is), name);
  append_field(lines += '\t', value);
  lines += '\n';
}

/// Passes over any line that is malformed.
[[nodiscard]] inline std::vector<start_line> parse_lines(std::string_view lines) {
  std::vector<start_line> parsed;
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1)) {
    const auto line = lines.substr(0, end);
    const auto tab = line.find('\t');
    if (tab == 0 || tab == std::string_view::npos) continue;
    parsed.push_back({static_cast<start_line::kind>(line[0]), unescape_key(line.substr(1, tab - 1)),
                      unescape_key(line.substr(tab + 1))});
  }
  return parsed;
}

}  // namespace hookline::detail
