#pragma once

#include <hookline/state/frozen.hpp>

#include <atomic>
#include <cstdint>

namespace hookline::detail {

HOOKLINE_INLINE std::uint32_t new_frozen_version() noexcept {
  static std::atomic<std::uint32_t> count = 0;
  return (2 * count++) + 1;
}

HOOKLINE_INLINE void freeze(state_entry& entry, std::uint32_t version) noexcept {
  if (!entry.changes_at_any_time) entry.frozen_version = version;
}

HOOKLINE_INLINE bool replaces_values(state_reader& reader) {
  return reader.is_committing() && (reader.has_value() || !reader.is_partial());
}

}  // namespace hookline::detail
