#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/dtype.hpp>

namespace hookline::detail {

HOOKLINE_INLINE void refuse_complex(dtype type) { fail("expected real numbers, and found {}", name_of(type)); }

}  // namespace hookline::detail
