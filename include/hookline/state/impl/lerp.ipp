#pragma once

#include <hookline/state/lerp.hpp>

namespace hookline {

HOOKLINE_INLINE state_lerp::state_lerp() noexcept = default;
HOOKLINE_INLINE state_lerp::state_lerp(const state_lerp& other) = default;
HOOKLINE_INLINE state_lerp::state_lerp(state_lerp&& other) noexcept = default;
HOOKLINE_INLINE state_lerp& state_lerp::operator=(const state_lerp& other) = default;
HOOKLINE_INLINE state_lerp& state_lerp::operator=(state_lerp&& other) noexcept = default;
HOOKLINE_INLINE state_lerp::~state_lerp() = default;

}  // namespace hookline
