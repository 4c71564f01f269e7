#pragma once

#include <hookline/support/count.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE void count::refuse(std::int64_t least, std::string_view what) const {
  detail::fail("{} must be at least {}, and is {}", what, least, value_);
}

}  // namespace hookline
