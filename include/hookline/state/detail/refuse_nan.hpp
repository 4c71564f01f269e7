#pragma once

#include <hookline/state/entry.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace hookline::detail {

/// Throws if these bytes, which start at `offset` in the entry, hold a NaN that the entry may not hold.
inline void refuse_nan(const state_entry& entry, std::size_t offset, std::span<const std::byte> bytes,
                       std::int64_t step) {
  const auto found = entry.may_hold_nan ? std::nullopt : first_special(entry.view.type, bytes, false);
  if (!found) return;
  const auto flat = static_cast<std::int64_t>((offset / size_of(entry.view.type)) + *found);
  const auto place = entry.view.rank() == 0 ? "" : " at " + to_string(unravel(flat, entry.view.shape));
  throw non_finite_error{fmt::format("step {} is not saved: '{}' holds a NaN{}", step, entry.name, place), entry.name,
                         step};
}

}  // namespace hookline::detail
