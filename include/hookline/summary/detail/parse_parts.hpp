#pragma once

// Parsers of the messages inside an Event.

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/summary/detail/parse_tensor.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/event.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// A value that this version does not know reads as the enum's first.
template <class Enum>
[[nodiscard]] Enum enum_up_to(Enum last, std::int64_t number) noexcept {
  return number < 0 || number > static_cast<std::int64_t>(last) ? Enum{} : static_cast<Enum>(number);
}

/// The last length-delimited field with this number, or nothing.
[[nodiscard]] inline std::string_view bytes_field(std::string_view bytes, std::uint32_t wanted) {
  std::string_view found;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == wanted) found = field.bytes();
  }
  return found;
}

[[nodiscard]] inline summary_metadata parse_metadata(std::string_view bytes) {
  summary_metadata metadata;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) metadata.plugin_name = bytes_field(field.bytes(), 1);
    if (field.number() == 1) metadata.content = bytes_field(field.bytes(), 2);
    if (field.number() == 2) metadata.display_name = field.bytes();
    if (field.number() == 3) metadata.description = field.bytes();
    if (field.number() == 4) metadata.storage = enum_up_to(data_class::blob_sequence, field.integer());
  }
  return metadata;
}

inline void append_doubles(const field_reader& field, std::vector<double>& to) {
  std::string bytes;
  append_numbers(field, field_reader::wire_type::fixed64, sizeof(double), bytes);
  for (std::size_t i = 0; i < bytes.size(); i += sizeof(double)) to.push_back(load<double>(&bytes[i]));
}

[[nodiscard]] inline histogram_data parse_histogram(std::string_view bytes) {
  histogram_data histogram;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) histogram.min = field.float64();
    if (field.number() == 2) histogram.max = field.float64();
    if (field.number() == 3) histogram.count = field.float64();
    if (field.number() == 4) histogram.sum = field.float64();
    if (field.number() == 5) histogram.sum_squares = field.float64();
    if (field.number() == 6) append_doubles(field, histogram.limits);
    if (field.number() == 7) append_doubles(field, histogram.counts);
  }
  if (histogram.limits.size() != histogram.counts.size()) fail("a histogram's limits do not match its counts");
  return histogram;
}

[[nodiscard]] inline image_data parse_image(std::string_view bytes) {
  image_data image;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) image.height = field.integer();
    if (field.number() == 2) image.width = field.integer();
    if (field.number() == 3) image.channels = field.integer();
    if (field.number() == 4) image.encoded = field.bytes();
  }
  return image;
}

[[nodiscard]] inline audio_data parse_audio(std::string_view bytes) {
  audio_data audio;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) audio.sample_rate = field.float32();
    if (field.number() == 2) audio.channels = field.integer();
    if (field.number() == 3) audio.frames = field.integer();
    if (field.number() == 4) audio.encoded = field.bytes();
    if (field.number() == 5) audio.content_type = field.bytes();
  }
  return audio;
}

[[nodiscard]] inline summary_value parse_value(std::string_view bytes, std::size_t& repeated) {
  summary_value value;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) value.tag = field.bytes();
    if (field.number() == 2) value.scalar = field.float32();
    if (field.number() == 4) value.image = parse_image(field.bytes());
    if (field.number() == 5) value.histogram = parse_histogram(field.bytes());
    if (field.number() == 6) value.audio = parse_audio(field.bytes());
    if (field.number() == 7 && value.tag.empty())
      value.tag = field.bytes();  // Early TensorFlow gave a node's name instead.
    if (field.number() == 8) parse_tensor(field.bytes(), value, repeated);
    if (field.number() == 9) value.metadata = parse_metadata(field.bytes());
  }
  if (value.audio && value.strings && !value.strings->strings.empty()) value.audio->encoded = value.strings->strings[0];
  return value;
}

[[nodiscard]] inline session_log parse_session_log(std::string_view bytes) {
  session_log entry;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) entry.status = enum_up_to(session_status::checkpoint, field.integer());
    if (field.number() == 2) entry.checkpoint_path = field.bytes();
    if (field.number() == 3) entry.message = field.bytes();
  }
  return entry;
}

/// The step of a serialised Event that is a START.
[[nodiscard]] inline std::optional<std::int64_t> start_step_of(std::string_view bytes) {
  std::int64_t step = 0;
  bool is_start = false;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 2) step = field.integer();
    if (field.number() == 7) is_start = parse_session_log(field.bytes()).status == session_status::start;
  }
  return is_start ? std::optional{step} : std::nullopt;
}

}  // namespace hookline::detail
