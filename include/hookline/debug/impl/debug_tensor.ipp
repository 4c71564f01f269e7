#pragma once

#include <hookline/debug/debug_tensor.hpp>
#include <hookline/tensor/scan.hpp>

namespace hookline {

HOOKLINE_INLINE bool has_inf_or_nan(const debug_tensor& tensor) {
  return !tensor.may_hold_nan && first_non_finite(tensor.value).has_value();
}

}  // namespace hookline
