#pragma once

#include <hookline/session/detail/hook_keys.hpp>

#include <algorithm>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE const metric* find_metric(reported_metrics reported, std::string_view name) noexcept {
  const auto found =
      std::find_if(reported.begin(), reported.end(), [&](const metric& one) { return one.name == name; });
  return found != reported.end() ? &*found : nullptr;
}

}  // namespace hookline::detail
