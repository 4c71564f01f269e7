#pragma once

#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/scan.hpp>

#include <charconv>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE void hparam::set_string(std::string_view value) {
  type_ = value_type::string;
  text_ = value;
}

HOOKLINE_INLINE void hparam::set_float(float value) {
  // It goes through its shortest text, so that 0.1F shows as 0.1.
  const auto digits = fmt::format("{}", value);
  double wide = value;
  std::from_chars(digits.data(), digits.data() + digits.size(), wide);
  set_number(wide);
}

HOOKLINE_INLINE void hparam::set_number(double value) {
  if (is_finite(value)) {
    number_ = value;
  } else {
    set_string(fmt::format("{}", value));
  }
}

}  // namespace hookline
