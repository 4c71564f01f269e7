#pragma once

#include <hookline/state/detail/entry_index.hpp>
#include <hookline/state/difference.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/detail/element_text.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>

namespace hookline::detail {

[[nodiscard]] inline std::optional<std::string> entry_difference(const state_entry& a, const state_entry& b) {
  if (a.view.type != b.view.type || a.view.shape != b.view.shape) {
    return fmt::format("'{}' is {} in the first and {} in the second", a.name, describe(a.view), describe(b.view));
  }
  const auto first = host_tensor::dense(a);
  const auto second = host_tensor::dense(b);
  const auto x = first.view().bytes();
  const auto y = second.view().bytes();
  if (x.empty() || std::memcmp(x.data(), y.data(), x.size()) == 0) return std::nullopt;
  const auto byte = static_cast<std::size_t>(std::mismatch(x.begin(), x.end(), y.begin()).first - x.begin());
  const auto flat = ((8 * byte) + 7) / bits_in(a.view.type);
  const auto place =
      a.view.rank() == 0 ? "" : " at " + to_string(unravel(static_cast<std::int64_t>(flat), a.view.shape));
  return fmt::format("'{}' differs{}: {} in the first and {} in the second", a.name, place,
                     element_text(first.view(), flat), element_text(second.view(), flat));
}

HOOKLINE_INLINE std::optional<std::string> first_difference(std::span<const state_entry> a,
                                                            std::span<const state_entry> b) {
  auto others = index_by_name(b);
  for (const auto& entry : a) {
    const auto other = first_not_before(others, entry.name);
    if (other == others.end() || other->name != entry.name) return fmt::format("'{}' is only in the first", entry.name);
    if (auto found = entry_difference(entry, *other->entry)) return found;
    other->is_taken = true;
  }
  for (const auto& other : others) {
    if (!other.is_taken) return fmt::format("'{}' is only in the second", other.name);
  }
  return std::nullopt;
}

}  // namespace hookline::detail
