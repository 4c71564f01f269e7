#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <string_view>

namespace hookline::detail {

[[nodiscard]] inline encoded_event text_event(std::string_view tag, string_tensor text) {
  if (text.shape.size() > 2) fail("the text '{}' has the shape {}: a table has two axes", tag, to_string(text.shape));
  for (auto& cell : text.strings) cell = repaired_utf8(cell);
  return tensor_event(tag, tensor_proto(text), {.plugin_name = "text"});
}

}  // namespace hookline::detail
