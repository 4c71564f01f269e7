#pragma once

#include <hookline/summary/detail/scalar_stream.hpp>
#include <hookline/summary/scalar_follower.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>

namespace hookline {

HOOKLINE_INLINE scalar_follower::scalar_follower(const std::filesystem::path& path, read_options options)
    : run_reader{std::make_unique<detail::scalar_stream>(path, options)},
      highest_{std::numeric_limits<std::int64_t>::min()} {}

HOOKLINE_INLINE void scalar_follower::report_new(detail::function_ref<void(const scalar_point&)> on_point,
                                                 detail::function_ref<void(std::int64_t)> on_rewind) {
  using item = detail::scalar_stream::item;
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  auto& stream = cursor_as<detail::scalar_stream>();
  for (auto found = stream.advance(); found != item::none; found = stream.advance()) {
    if (found == item::point) {
      highest_ = std::max(highest_, stream.point().step);
      on_point(stream.point());
    } else if (stream.point().step <= highest_) {
      highest_ = std::max(stream.point().step, lowest + 1) - 1;
      on_rewind(stream.point().step);
    }
  }
  check();
}

}  // namespace hookline
