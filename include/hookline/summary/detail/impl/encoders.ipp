#pragma once

#include <hookline/summary/detail/encoders.hpp>
#include <hookline/summary/detail/encoders/audio.hpp>
#include <hookline/summary/detail/encoders/custom_scalars.hpp>
#include <hookline/summary/detail/encoders/embedding.hpp>
#include <hookline/summary/detail/encoders/generic.hpp>
#include <hookline/summary/detail/encoders/graph.hpp>
#include <hookline/summary/detail/encoders/histogram.hpp>
#include <hookline/summary/detail/encoders/hparams.hpp>
#include <hookline/summary/detail/encoders/image.hpp>
#include <hookline/summary/detail/encoders/import.hpp>
#include <hookline/summary/detail/encoders/mesh.hpp>
#include <hookline/summary/detail/encoders/pr_curve.hpp>
#include <hookline/summary/detail/encoders/text.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/full_tag.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE void require_one_number(std::string_view tag, const tensor_view& view) {
  if (view.size() != 1) fail("the scalar '{}' needs one number, and was given {}", tag, describe(view));
}

HOOKLINE_INLINE void with_full_tag(summary_tag tag, function_ref<void(std::string_view)> use) {
  use(full_tag{tag}.text());
}

HOOKLINE_INLINE encoded_event encode_histogram(summary_tag tag, const tensor_view& values) {
  return histogram_event(full_tag{tag}.text(), values);
}

HOOKLINE_INLINE encoded_event encode_image(summary_tag tag, const tensor_view& pixels, const image_options& options) {
  return image_event(full_tag{tag}.text(), pixels, options);
}

HOOKLINE_INLINE encoded_event encode_audio(summary_tag tag, const tensor_view& samples, std::int64_t sample_rate) {
  return audio_event(full_tag{tag}.text(), samples, sample_rate);
}

HOOKLINE_INLINE encoded_event encode_text(summary_tag tag, string_tensor markdown) {
  return text_event(full_tag{tag}.text(), std::move(markdown));
}

HOOKLINE_INLINE encoded_event encode_pr_curve(summary_tag tag, const tensor_view& labels, const tensor_view& scores,
                                              std::int64_t thresholds) {
  return pr_curve_event(full_tag{tag}.text(), labels, scores, thresholds);
}

HOOKLINE_INLINE encoded_event encode_generic(summary_tag tag, const tensor_view& values, any_metadata metadata) {
  return generic_event(full_tag{tag}.text(), values, metadata.resolved());
}

HOOKLINE_INLINE encoded_event encode_generic(summary_tag tag, const string_tensor& values, any_metadata metadata) {
  return generic_event(full_tag{tag}.text(), values, metadata.resolved());
}

HOOKLINE_INLINE encoded_event encode_hparams(const std::vector<hparam>& values) { return hparams_event(values); }

HOOKLINE_INLINE encoded_event encode_hparams_columns(const std::vector<hparam>& examples,
                                                     const std::vector<std::string>& metric_tags) {
  return hparams_columns_event(examples, metric_tags);
}

HOOKLINE_INLINE encoded_event encode_custom_scalars(const std::vector<chart_category>& layout) {
  return custom_scalars_event(layout);
}

HOOKLINE_INLINE encoded_event encode_graph(const std::vector<graph_node>& nodes) { return graph_event(nodes); }

HOOKLINE_INLINE encoded_event encode_session_log(const session_log& entry) { return session_log_event(entry); }

HOOKLINE_INLINE encoded_event encode_log_message(std::string_view text) { return log_message_event(text); }

HOOKLINE_INLINE encoded_event encode_checkpoint_log(std::string_view path) {
  return session_log_event({session_status::checkpoint, std::string{path}});
}

HOOKLINE_INLINE void encode_mesh(summary_tag tag, const tensor_view& vertices, const mesh_options& options,
                                 function_ref<void(const encoded_event&)> add) {
  const full_tag name{tag};
  for (const auto& part : mesh_encoder{name.text(), options}.encode(vertices)) add(part);
}

HOOKLINE_INLINE void encode_import(const event& source, function_ref<void(const encoded_event&, double)> add) {
  const double wall_time = is_finite(source.wall_time) ? source.wall_time : wall_time_now();
  for (const auto& part : imported_events(source)) add(part, wall_time);
}

HOOKLINE_INLINE void write_embedding(const std::filesystem::path& directory, summary_tag tag, const tensor_view& points,
                                     std::int64_t step, const embedding_options& options) {
  write_projector_files(directory, full_tag{tag}.text(), points, step, options);
}

}  // namespace hookline::detail
