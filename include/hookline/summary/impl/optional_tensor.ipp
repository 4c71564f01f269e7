#pragma once

#include <hookline/summary/optional_tensor.hpp>

namespace hookline {

HOOKLINE_INLINE optional_tensor::operator bool() const noexcept { return static_cast<bool>(fetch_); }

HOOKLINE_INLINE host_tensor optional_tensor::fetch() const { return fetch_(); }

}  // namespace hookline
