#pragma once

// fmt::format, from the smallest header that has it.

#include <hookline/support/config.hpp>

// fmt 8 formats a std::string only with the larger header, which must then come before the first use.
#if FMT_VERSION >= 110000 || FMT_VERSION < 90000
#include <fmt/format.h>
#endif

namespace hookline::detail {

/// The text of a format that the compiler has checked. fmt 9 lacks `get`, and fmt 12 deprecates the conversion.
[[nodiscard]] fmt::string_view format_text(const auto& format) noexcept {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

}  // namespace hookline::detail
