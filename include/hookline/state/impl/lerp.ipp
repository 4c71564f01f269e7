#pragma once

#include <hookline/state/detail/widen.hpp>
#include <hookline/state/lerp.hpp>
#include <hookline/state/snapshot.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace hookline {

HOOKLINE_INLINE state_lerp::state_lerp() noexcept = default;
HOOKLINE_INLINE state_lerp::state_lerp(const state_lerp& other) = default;
HOOKLINE_INLINE state_lerp::state_lerp(state_lerp&& other) noexcept = default;
HOOKLINE_INLINE state_lerp& state_lerp::operator=(const state_lerp& other) = default;
HOOKLINE_INLINE state_lerp& state_lerp::operator=(state_lerp&& other) noexcept = default;
HOOKLINE_INLINE state_lerp::~state_lerp() = default;

HOOKLINE_INLINE void state_lerp::copy_entries(state_ref average, std::vector<state_entry> value) {
  const auto own = entries_of(average);
  std::vector<host_tensor> converted;
  for (std::size_t i = 0; i < std::min(own.size(), value.size()); ++i) {
    if (own[i].name != value[i].name || !detail::is_widening(value[i].view.type, own[i].view.type)) continue;
    value[i].view = converted.emplace_back(detail::widened(host_tensor::dense(value[i]), own[i].view.type)).view();
    value[i].access = {};
  }
  snapshot::of(value).restore_into(average);
}

}  // namespace hookline
