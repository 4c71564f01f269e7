#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/dtype.hpp>

namespace hookline::detail {

HOOKLINE_INLINE void refuse_as_real(dtype type) {
  if (has_element_type(type)) fail("expected real numbers, and found {}", name_of(type));
  fail("a tensor of {} can be saved and loaded, and not computed with", name_of(type));
}

}  // namespace hookline::detail
