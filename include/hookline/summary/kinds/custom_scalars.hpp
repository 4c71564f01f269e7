#pragma once

#include <hookline/support/config.hpp>

#include <string>
#include <vector>

namespace hookline {

/// A line with a band around it, as three scalars' tags.
struct chart_margin {
  std::string value;
  std::string lower;
  std::string upper;
};

/// A chart of several scalars. It has either lines or margins, and not both.
struct chart {
  std::string title;
  std::vector<std::string> lines = {};  ///< Regular expressions for scalars' tags.
  std::vector<chart_margin> margins = {};
};

/// A group of charts under one heading of the Custom Scalars dashboard.
struct chart_category {
  std::string title;
  std::vector<chart> charts;
  bool is_closed = false;
};

}  // namespace hookline
