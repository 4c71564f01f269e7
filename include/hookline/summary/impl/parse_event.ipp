#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/parse_event.hpp>

#include <cstddef>
#include <string_view>

namespace hookline {

HOOKLINE_INLINE event parse_event(std::string_view bytes) {
  constexpr std::size_t max_values = 65'536;  // An empty one is two bytes here, and hundreds in memory.
  event parsed;
  std::size_t repeated = 0;
  for (detail::field_reader field{bytes}; field.next();) {
    switch (field.number()) {
      case 1: parsed.wall_time = field.float64(); break;
      case 2: parsed.step = field.integer(); break;
      case 3: parsed.file_version = field.bytes(); break;
      case 4: parsed.graph_def = field.bytes(); break;
      case 5:
        for (detail::field_reader summary{field.bytes()}; summary.next();) {
          if (summary.number() != 1) continue;
          if (parsed.values.size() == max_values) detail::fail("an event may have at most {} values", max_values);
          parsed.values.push_back(detail::parse_value(summary.bytes(), repeated));
        }
        break;
      case 6: parsed.log_message = detail::bytes_field(field.bytes(), 2); break;
      case 7: parsed.session = detail::parse_session_log(field.bytes()); break;
      case 8:
        parsed.run_metadata_tag = detail::bytes_field(field.bytes(), 1);
        parsed.run_metadata = detail::bytes_field(field.bytes(), 2);
        break;
      case 9: parsed.meta_graph_def = field.bytes(); break;
      case 10: parsed.source = detail::bytes_field(field.bytes(), 1); break;
      default: break;
    }
  }
  return parsed;
}

}  // namespace hookline
