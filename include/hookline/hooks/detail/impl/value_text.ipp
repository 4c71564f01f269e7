#pragma once

#include <hookline/hooks/detail/value_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE std::string tensor_text(const tensor_view& dense) {
  constexpr std::size_t most = 6;
  if (dense.type == dtype::c64) return describe(dense);
  std::string elements;
  for (std::size_t i = 0; i < std::min(dense.size(), most); ++i) {
    elements += (i == 0 ? "" : ", ") + number_text(element_at(dense, i));
  }
  if (dense.size() == 1) return elements;
  return fmt::format("{} {{{}{}}}", describe(dense), elements, dense.size() > most ? ", ..." : "");
}

HOOKLINE_INLINE std::string number_text(double number) { return fmt::format("{:.6g}", number); }

HOOKLINE_INLINE void append_value(std::string& list, std::string_view name, std::string_view value) {
  list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", name, value);
}

}  // namespace hookline::detail
