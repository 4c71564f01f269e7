#pragma once

#include <hookline/state/entry.hpp>
#include <hookline/tensor/copy.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace hookline::detail {

/// Whether any thread can read any part of the entry. Other entries are read whole, on the thread that listed them.
[[nodiscard]] inline bool can_read_parts(const state_entry& entry) noexcept {
  return entry.view.is_on_host() || entry.reader != nullptr;
}

/// Waits until the entries hold what the work given to their devices so far leaves in them. It comes before
/// `read_part`.
inline void wait_for_devices(std::span<const state_entry> entries) {
  std::vector<device_reader*> devices;
  for (const auto& entry : entries) {
    if (entry.reader == nullptr || std::find(devices.begin(), devices.end(), entry.reader) != devices.end()) continue;
    devices.emplace_back(entry.reader)->wait_for_work();
  }
}

/// Fills `target` with an entry's bytes in row-major order, from `offset` on. It requires `can_read_parts`.
inline void read_part(const state_entry& entry, std::size_t offset, std::span<std::byte> target) {
  if (entry.view.is_on_host()) return copy_range(entry.view, offset, target);
  entry.reader->read(static_cast<const std::byte*>(entry.device_address) + offset, target);
}

}  // namespace hookline::detail
