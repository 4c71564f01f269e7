#pragma once

#include <hookline/support/os/process.hpp>
#include <hookline/summary/protobuf.hpp>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

/// What a kind of summary hands to a writer policy: an Event, less its time and step.
struct encoded_event {
  std::string body;         ///< Serialised fields of Event.
  std::string tag = {};     ///< Empty unless it is a summary.
  std::string plugin = {};  ///< The dashboard that shows the tag.
  bool is_session_log = false;
};

/// How TensorBoard stores a tag's values.
enum class data_class : std::uint8_t { unknown, scalar, tensor, blob_sequence };

/// Says which of TensorBoard's plugins a summary is for.
struct summary_metadata {
  std::string plugin_name = {};
  std::string content = {};  ///< Bytes in the plugin's own format.
  std::string display_name = {};
  std::string description = {};
  data_class storage = data_class::unknown;

  friend bool operator==(const summary_metadata&, const summary_metadata&) = default;
};

enum class session_status : std::uint8_t { unspecified, start, stop, checkpoint };

struct session_log {
  session_status status = session_status::unspecified;
  std::string checkpoint_path = {};
  std::string message = {};
};

namespace detail {

inline constexpr std::string_view scalars_plugin = "scalars";


/// The fields of Event that come before its body.
[[nodiscard]] inline std::string event_head(std::int64_t step, double wall_time) {
  return message{}.float64(1, wall_time).integer(2, step).take();
}

/// Wraps a Summary.Value that holds only its payload so far.
[[nodiscard]] inline encoded_event summary_event(std::string_view tag, std::string_view plugin,
                                                                message& value) {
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

/// A START record that waits for the first event after it, so that a writer with nothing to say stays unused.
class pending_start {
 public:
  /// If one is still waiting then nothing was written since, and the lower step abandons all that either would.
  void arm(std::int64_t step) noexcept { step_ = std::min(step, step_.value_or(step)); }
  void disarm() noexcept { step_.reset(); }
  [[nodiscard]] bool is_armed() const noexcept { return step_.has_value(); }

  /// The step of the START that must go before an event. A session log about an earlier step needs none.
  [[nodiscard]] std::optional<std::int64_t> take_before(std::int64_t step, bool is_session_log) noexcept {
    return step_ && is_session_log && step < *step_ ? std::nullopt : take();
  }

  [[nodiscard]] std::optional<std::int64_t> take() noexcept { return std::exchange(step_, std::nullopt); }

 private:
  std::optional<std::int64_t> step_;
};

}  // namespace detail
}  // namespace hookline
