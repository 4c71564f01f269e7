#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/custom_scalars.hpp>

#include <vector>

namespace hookline::detail {

[[nodiscard]] inline message encode(const chart& drawn) {
  if (drawn.lines.empty() == drawn.margins.empty()) fail("the chart '{}' needs either lines or margins", drawn.title);
  message content;
  for (const auto& pattern : drawn.lines) content.text(1, pattern);
  for (const auto& band : drawn.margins) {
    content.nested(1, message{}.text(1, band.value).text(2, band.lower).text(3, band.upper));
  }
  return message{}.text(1, drawn.title).nested(drawn.margins.empty() ? 2 : 3, content);
}

[[nodiscard]] inline encoded_event custom_scalars_event(const std::vector<chart_category>& categories) {
  message layout;
  for (const auto& category : categories) {
    message encoded;
    encoded.text(1, category.title).integer(3, category.is_closed);
    for (const auto& drawn : category.charts) encoded.nested(2, encode(drawn));
    layout.nested(2, encoded);
  }
  return tensor_event("custom_scalars__config__", tensor_proto(strings_of(layout.view())),
                      {.plugin_name = "custom_scalars"});
}

}  // namespace hookline::detail
