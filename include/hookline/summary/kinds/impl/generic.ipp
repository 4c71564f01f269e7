#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/kinds/generic.hpp>

namespace hookline {

HOOKLINE_INLINE summary_metadata any_metadata::resolved() const {
  auto metadata = given_ != nullptr ? *given_ : detail::parse_metadata(serialised_);
  if (metadata.plugin_name.empty()) metadata.plugin_name = "generic";
  return metadata;
}

}  // namespace hookline
