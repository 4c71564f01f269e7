#pragma once

// The parts of an Event that all kinds of summary share.

#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/encoded_event.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

inline constexpr std::string_view scalars_plugin = "scalars";
inline constexpr std::string_view hparams_plugin = "hparams";

/// The fields of Event that come before its body.
[[nodiscard]] inline std::string event_head(std::int64_t step, double wall_time) {
  return message{}.float64(1, wall_time).integer(2, step).take();
}

/// Wraps a Summary.Value that holds only its payload so far.
[[nodiscard]] inline encoded_event summary_event(std::string_view tag, std::string_view plugin, message& value) {
  return {value.text(1, tag).wrap(1).wrap(5).take(), std::string{tag}, std::string{plugin}};
}

[[nodiscard]] inline message encode(const summary_metadata& metadata) {
  message encoded;
  encoded.nested(1, message{}.text(1, metadata.plugin_name).bytes(2, metadata.content));
  if (!metadata.display_name.empty()) encoded.text(2, metadata.display_name);
  if (!metadata.description.empty()) encoded.text(3, metadata.description);
  if (metadata.storage != data_class::unknown) encoded.integer(4, metadata.storage);
  return encoded;
}

/// Every value carries its metadata, so that each file can stand alone.
[[nodiscard]] inline encoded_event tensor_event(std::string_view tag, message tensor,
                                                const summary_metadata& metadata) {
  return summary_event(tag, metadata.plugin_name, tensor.wrap(8).nested(9, encode(metadata)));
}

[[nodiscard]] inline encoded_event session_log_event(const session_log& entry) {
  message encoded;
  encoded.integer(1, entry.status);
  if (!entry.checkpoint_path.empty()) encoded.text(2, entry.checkpoint_path);
  if (!entry.message.empty()) encoded.text(3, entry.message);
  return {.body = message{}.nested(7, encoded).take(), .is_session_log = true};
}

[[nodiscard]] inline encoded_event log_message_event(std::string_view text) {
  constexpr int info = 20;
  return {.body = message{}.nested(6, message{}.integer(1, info).text(2, text)).take()};
}

}  // namespace hookline::detail
