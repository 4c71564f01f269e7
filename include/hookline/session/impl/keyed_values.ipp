#pragma once

#include <hookline/session/keyed_values.hpp>

#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE void refuse_uncomputed(std::string_view output) {
  fail("a hook reads the output '{}', which was not worked out because its fetches_now declined it", output);
}

}  // namespace hookline::detail
