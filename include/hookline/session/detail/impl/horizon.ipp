#pragma once

#include <hookline/session/detail/horizon.hpp>

#include <cstdint>

namespace hookline::detail {

HOOKLINE_INLINE void horizon::lower() noexcept {
  lowered_ = true;
  step_ = lowest;
}

HOOKLINE_INLINE void horizon::raise_to(std::int64_t step) noexcept {
  step_ = step;
  if (lowered_) step_ = lowest;
}

}  // namespace hookline::detail
