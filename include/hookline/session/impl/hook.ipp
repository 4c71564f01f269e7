#pragma once

#include <hookline/session/hook.hpp>

#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE void refuse_end_of_input(std::string_view hook) { fail("the hook '{}' ran out of input", hook); }

}  // namespace hookline::detail
