#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/tensor_proto.hpp>

#include <string>
#include <vector>

namespace hookline {

/// A line with a band around it, as three scalars' tags.
struct chart_margin {
  std::string value;
  std::string lower;
  std::string upper;
};

/// Has either lines or margins.
struct chart {
  std::string title;
  std::vector<std::string> lines = {};  ///< Regular expressions for scalars' tags.
  std::vector<chart_margin> margins = {};
};

struct chart_category {
  std::string title;
  std::vector<chart> charts;
  bool is_closed = false;
};

namespace detail {

template <class IfUsed = void>
[[nodiscard]] message encode(const chart& drawn) {
  if (drawn.lines.empty() == drawn.margins.empty()) fail("the chart '{}' needs either lines or margins", drawn.title);
  message content;
  for (const auto& pattern : drawn.lines) content.text(1, pattern);
  for (const auto& band : drawn.margins) {
    content.nested(1, message{}.text(1, band.value).text(2, band.lower).text(3, band.upper));
  }
  return message{}.text(1, drawn.title).nested(drawn.margins.empty() ? 2 : 3, content);
}

template <class IfUsed = void>
[[nodiscard]] encoded_event custom_scalars_event(const std::vector<chart_category>& categories) {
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

}  // namespace detail
}  // namespace hookline
