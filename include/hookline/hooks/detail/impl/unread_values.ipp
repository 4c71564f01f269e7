#pragma once

#include <hookline/hooks/detail/unread_values.hpp>

#include <optional>

namespace hookline::detail {

HOOKLINE_INLINE std::optional<unread_values::finding> unread_values::read() {
  std::optional<finding> first;
  for (auto& one : backlogs_) {
    if (one.steps.empty()) continue;
    const auto place = one.read(one.check.get());
    if (place && (!first || one.steps.at(*place) < first->step)) first = finding{one.key, one.steps.at(*place)};
    one.steps.clear();
  }
  return first;
}

}  // namespace hookline::detail
