#pragma once

#include <hookline/training/verify_resume.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE text_map map_orders_of(const state_parts& parts) {
  std::vector<state_entry> entries;
  text_map orders;
  state_writer writer{entries};
  writer.list_orders_in(orders);
  writer.write(parts);
  return orders;
}

/// The path of the first map that has the same keys in both, in another order.
[[nodiscard]] inline std::optional<std::string> reordered_map(const text_map& first, const text_map& second) {
  for (const auto& [path, order] : first) {
    const auto other = second.find(path);
    if (other != second.end() && other->second != order && other->second.size() == order.size()) return path;
  }
  return std::nullopt;
}

HOOKLINE_INLINE std::string cause_of_inexact_resume(const final_state& saved, const final_state& resumed,
                                                    const final_state& unbroken, std::int64_t step) {
  auto path = reordered_map(saved.last_orders, resumed.first_orders);
  if (!path) path = reordered_map(unbroken.last_orders, resumed.last_orders);
  if (!path)
    return fmt::format("a run resumed at step {} differs, so the state lacks something that steps carry over", step);
  return fmt::format(
      "a run resumed at step {} differs, and the unordered_map '{}' has its keys in another order after the restore, "
      "which changes a step that walks it; make it a std::map, and check again",
      step, path->empty() ? "(the state)" : *path);
}

}  // namespace hookline::detail
