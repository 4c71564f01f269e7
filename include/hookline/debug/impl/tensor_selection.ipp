#pragma once

#include <hookline/debug/detail/name_pattern.hpp>
#include <hookline/debug/tensor_selection.hpp>

#include <cstdint>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE bool tensor_selection::includes(std::int64_t step, std::string_view name) const {
  return !pick_ || pick_(step, name);
}

HOOKLINE_INLINE void tensor_selection::set_pattern(std::string_view text) {
  pick_ = [pattern = detail::name_pattern{text}](std::int64_t /*step*/, std::string_view name) {
    return pattern.matches(name);
  };
}

}  // namespace hookline
