#pragma once

#include <hookline/tensor/traits.hpp>

#include <cstddef>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void resize_numbers(std::vector<float>& values, std::size_t size) { values.resize(size); }

}  // namespace hookline::detail
