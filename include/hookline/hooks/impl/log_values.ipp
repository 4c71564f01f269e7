#pragma once

#include <hookline/hooks/log_values.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE void timed_log::write(std::int64_t step, std::string_view values, seconds now) {
  const auto since = last_time_ != forever ? fmt::format(" ({:.3f} sec)", (now - last_time_).count()) : std::string{};
  last_time_ = now;
  log_info("step {}: {}{}", step, values, since);
}

}  // namespace hookline::detail
