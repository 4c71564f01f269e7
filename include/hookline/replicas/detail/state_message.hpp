#pragma once

// Entries as one message between replicas of the same program: for each, a label, its name and its elements.

#include <hookline/state/entry.hpp>

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

struct entry_label {
  extents shape;
  std::size_t name_size;
  dtype type;
  bool may_hold_nan;
  hookline::placement placement;
};

/// Rounds up, so that the elements are aligned.
[[nodiscard]] constexpr std::size_t padded(std::size_t size) noexcept { return (size + 7) / 8 * 8; }

[[nodiscard]] inline std::string encode_entries(std::span<const state_entry> entries) {
  std::size_t size = 0;
  for (const auto& entry : entries)
    size += sizeof(entry_label) + padded(entry.name.size()) + padded(entry.view.size_bytes());
  std::string message(size, '\0');
  char* at = message.data();
  for (const auto& entry : entries) {
    const entry_label label{entry.view.shape, entry.name.size(), entry.view.type, entry.may_hold_nan, entry.placement};
    std::memcpy(at, &label, sizeof label);
    entry.name.copy(at += sizeof label, entry.name.size());
    at += padded(entry.name.size());
    entry.copy_to(std::as_writable_bytes(std::span{at, entry.view.size_bytes()}));
    at += padded(entry.view.size_bytes());
  }
  return message;
}

/// Appends entries that refer to the message.
inline void decode_entries(const std::string& message, std::vector<state_entry>& entries) {
  for (const char* at = message.data(); at != message.data() + message.size();) {
    entry_label label{};
    std::memcpy(&label, at, sizeof label);
    auto& entry = entries.emplace_back();
    entry.name.assign(at += sizeof label, label.name_size);
    entry.view = {label.type, label.shape, at += padded(label.name_size)};
    entry.may_hold_nan = label.may_hold_nan;
    entry.placement = label.placement;
    at += padded(entry.view.size_bytes());
  }
}

}  // namespace hookline::detail
