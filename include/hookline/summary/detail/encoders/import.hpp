#pragma once

#include <hookline/summary/detail/encoders/audio.hpp>
#include <hookline/summary/detail/encoders/generic.hpp>
#include <hookline/summary/detail/encoders/histogram.hpp>
#include <hookline/summary/detail/encoders/image.hpp>
#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <string>
#include <vector>

namespace hookline::detail {

[[nodiscard]] inline encoded_event imported_tensor(const std::string& tag, const summary_value& value) {
  if (value.metadata.plugin_name.empty()) {
    // It continues a tag whose first value had the metadata, so it claims no plugin of its own.
    auto event = summary_event(
        tag, {},
        message{}.nested(8, value.strings ? tensor_proto(*value.strings) : tensor_proto(view_of(*value.tensor))));
    event.tag.clear();
    return event;
  }
  if (value.strings) return generic_event(tag, *value.strings, value.metadata);
  return generic_event(tag, value.tensor ? view_of(*value.tensor) : tensor_view{dtype::f32, {0}, ""}, value.metadata);
}

/// Encodes an event anew, one value at a time, under the rules that our own summaries follow. A file's version record
/// gives nothing, since the new file has its own.
[[nodiscard]] inline std::vector<encoded_event> imported_events(const event& source) {
  std::vector<encoded_event> events;
  for (const auto& value : source.values) {
    if (value.tag.empty()) fail("an imported summary has no tag");
    const auto tag = repaired_utf8(value.tag);
    if (value.scalar) {
      events.push_back(scalar_event(tag, *value.scalar));
    } else if (value.histogram) {
      events.push_back(histogram_event(tag, *value.histogram));
    } else if (value.image) {
      events.push_back(image_event(tag, *value.image));
    } else if (value.audio) {
      events.push_back(audio_event(tag, *value.audio));
    } else if (value.tensor || value.strings || value.metadata.plugin_name == "hparams") {
      events.push_back(imported_tensor(tag, value));
    } else {
      fail("the imported summary '{}' has no value of a known type", tag);
    }
  }
  if (source.session) events.push_back(session_log_event(*source.session));
  if (!source.log_message.empty()) events.push_back(log_message_event(source.log_message));
  if (!source.graph_def.empty()) events.push_back({message{}.bytes(4, source.graph_def).take()});
  if (!source.meta_graph_def.empty()) events.push_back({message{}.bytes(9, source.meta_graph_def).take()});
  if (!source.run_metadata_tag.empty()) {
    events.push_back(
        {message{}.nested(8, message{}.text(1, source.run_metadata_tag).bytes(2, source.run_metadata)).take()});
  }
  return events;
}

}  // namespace hookline::detail
