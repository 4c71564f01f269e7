#pragma once

#include <hookline/state/detail/restore_visitor.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void refuse_whole(const char* reason, state_reader& reader) {
  reader.skip();
  reader.refuse(reason);
}

HOOKLINE_INLINE std::optional<std::size_t> restored_length(std::size_t length, bool can_change, state_reader& reader) {
  if (can_change && (length == 0 || reader.resizes())) {
    return std::max(reader.list(true).size(), reader.is_partial() ? length : 0);
  }
  if (reader.is_partial()) return length;
  const auto saved = reader.list(true).size();
  if (saved == length) return length;
  refuse_whole(fmt::format("expected {} elements, found {}", length, saved).c_str(), reader);
  return std::nullopt;
}

HOOKLINE_INLINE bool keeps_item(std::string_view name, const std::vector<std::string_view>& saved,
                                const state_reader& reader) {
  return reader.is_partial() || std::binary_search(saved.begin(), saved.end(), name);
}

}  // namespace hookline::detail
