#pragma once

// Events as the readers give them.

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/tensor_proto.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

struct scalar_point {
  std::string tag;
  std::int64_t step = 0;
  float value = 0;
  double wall_time = 0;  ///< Unix seconds.
};

struct histogram_data {
  double min = 0;
  double max = 0;
  double count = 0;
  double sum = 0;
  double sum_squares = 0;
  std::vector<double> limits;  ///< Each bucket's right edge, which it excludes.
  std::vector<double> counts;
};

struct image_data {
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  std::string encoded;
};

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
  static tensor_view view(const tensor_data& value) { return {value.type, value.shape, value.bytes.data()}; }
};

/// One tag's value. At most one of the optionals is set.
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
[[nodiscard]] inline std::optional<float> scalar_of(const summary_value& value) {
  const bool is_number = value.tensor && value.tensor->shape.product() == 1 && value.tensor->type != dtype::c64;
  if (!is_number || value.metadata.plugin_name != detail::scalars_plugin) return value.scalar;
  return static_cast<float>(scalar_value(*value.tensor));
}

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
};

}  // namespace hookline
