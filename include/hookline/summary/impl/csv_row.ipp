#pragma once

#include <hookline/summary/csv_row.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/text.hpp>

#include <string>

namespace hookline {

HOOKLINE_INLINE std::string csv_row(const scalar_point& point) {
  const auto tag = printable(detail::repaired_utf8(point.tag));
  auto start = tag.substr(0, sizeof "false");
  for (char& letter : start) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  const bool is_word = start[0] >= 'a' && start[0] <= 'z' && start != "true" && start != "false";
  std::string cell = is_word ? "" : "'";
  for (const char letter : tag) cell.append(letter == '"' ? 2 : 1, letter);
  return fmt::format("{},\"{}\",{},{:.3f}\n", point.step, cell, point.value, point.wall_time);
}

}  // namespace hookline
