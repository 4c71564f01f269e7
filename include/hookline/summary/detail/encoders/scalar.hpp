#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/encoded_event.hpp>

#include <string_view>

namespace hookline::detail {

[[nodiscard]] inline encoded_event scalar_event(std::string_view tag, float value) {
  return summary_event(tag, scalars_plugin, message{}.float32(2, value));
}

}  // namespace hookline::detail
