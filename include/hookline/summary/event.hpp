#pragma once

// Events as the readers give them.

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/string_tensor.hpp>
#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hookline {

/// One value of a scalar summary.
struct scalar_point {
  std::string tag;
  std::int64_t step = 0;
  float value = 0;
  double wall_time = 0;  ///< Unix seconds.
};

/// A histogram: the moments of its values, and the count in each bucket.
struct histogram_data {
  double min = 0;
  double max = 0;
  double count = 0;
  double sum = 0;
  double sum_squares = 0;
  std::vector<double> limits;  ///< Each bucket's right edge, which it excludes.
  std::vector<double> counts;
};

/// An image, with its file (usually a PNG) in `encoded`.
struct image_data {
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  std::string encoded;
};

/// A sound, with its file (usually a WAV) in `encoded`.
struct audio_data {
  float sample_rate = 0;
  std::int64_t channels = 0;
  std::int64_t frames = 0;
  std::string encoded;
  std::string content_type;
};

/// A tensor that owns its numbers, in row-major order.
struct tensor_data {
  dtype type = dtype::f32;
  extents shape;
  std::string bytes;
};

template <>
struct tensor_traits<tensor_data> {
  static tensor_view view(const tensor_data& value);
};

/// One tag's value. At most one of the optionals is set, except that hookline's own audio is also in `strings`.
struct summary_value {
  std::string tag;
  summary_metadata metadata;
  std::optional<float> scalar;
  std::optional<histogram_data> histogram;
  std::optional<image_data> image;
  std::optional<audio_data> audio;
  std::optional<tensor_data> tensor;
  std::optional<string_tensor> strings;
};

/// The number that the scalars dashboard shows for a value, in the plain form or as a tensor that names that plugin.
[[nodiscard]] std::optional<float> scalar_of(const summary_value& value);

/// One record of an event file. Besides the time and the step, it holds one thing.
struct event {
  double wall_time = 0;
  std::int64_t step = 0;
  std::vector<summary_value> values;
  std::optional<session_log> session;
  std::string file_version;
  std::string source;     ///< The writer that a file's first record names.
  std::string graph_def;  ///< Serialised, as are the two below.
  std::string meta_graph_def;
  std::string run_metadata;
  std::string run_metadata_tag;
  std::string log_message;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/event.ipp>
#endif
