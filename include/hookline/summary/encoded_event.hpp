#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>
#include <string>

namespace hookline {

/// What a kind of summary hands to a writer policy: a serialised Event without its time and step.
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

/// What a session log reports. `start` abandons what the run holds for its step and later ones.
enum class session_status : std::uint8_t { unspecified, start, stop, checkpoint };

/// TensorFlow's SessionLog: a note that a run started, stopped or saved a checkpoint.
struct session_log {
  session_status status = session_status::unspecified;
  std::string checkpoint_path = {};
  std::string message = {};
};

}  // namespace hookline
