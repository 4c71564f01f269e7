#pragma once

#include <hookline/summary/event.hpp>

#include <string>
#include <string_view>

namespace hookline {

/// The first line of a table of scalars.
inline constexpr std::string_view csv_header = "step,tag,value,wall_time\n";

/// One line under csv_header. The tag is quoted, and its control characters are escaped. One that a spreadsheet could
/// take for a formula, a number or a truth value starts with an apostrophe.
[[nodiscard]] std::string csv_row(const scalar_point& point);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/csv_row.ipp>
#endif
