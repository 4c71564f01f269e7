#pragma once

#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/scan.hpp>

#include <string_view>

namespace hookline {

HOOKLINE_INLINE void hparam::set_string(std::string_view value) {
  type_ = value_type::string;
  text_ = value;
}

HOOKLINE_INLINE void hparam::set_float(float value) {
  // It goes through its shortest text, so that 0.1F shows as 0.1.
  set_number(detail::parse_number<double>(fmt::format("{}", value)).value_or(value));
}

HOOKLINE_INLINE void hparam::set_number(double value) {
  if (is_finite(value)) {
    number_ = value;
  } else {
    set_string(fmt::format("{}", value));
  }
}

}  // namespace hookline
