#pragma once

// What summary_kinds calls once it has erased the user's types. Each view must be on the host. The work is in
// encoders/.

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/kinds/custom_scalars.hpp>
#include <hookline/summary/kinds/embedding.hpp>
#include <hookline/summary/kinds/generic.hpp>
#include <hookline/summary/kinds/graph.hpp>
#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/kinds/mesh.hpp>
#include <hookline/summary/string_tensor.hpp>
#include <hookline/summary/tag.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/tensor/view.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

inline constexpr std::int64_t default_thresholds = 201;

/// Throws unless the tensor has exactly one element.
void require_one_number(std::string_view tag, const tensor_view& view);

/// Calls `use` with the tag as it is written: with its family and scopes, and valid UTF-8.
void with_full_tag(summary_tag tag, function_ref<void(std::string_view)> use);

[[nodiscard]] encoded_event encode_histogram(summary_tag tag, const tensor_view& values);
[[nodiscard]] encoded_event encode_image(summary_tag tag, const tensor_view& pixels, const image_options& options);
[[nodiscard]] encoded_event encode_audio(summary_tag tag, const tensor_view& samples, std::int64_t sample_rate);
[[nodiscard]] encoded_event encode_text(summary_tag tag, string_tensor markdown);
[[nodiscard]] encoded_event encode_pr_curve(summary_tag tag, const tensor_view& labels, const tensor_view& scores,
                                            std::int64_t thresholds);
[[nodiscard]] encoded_event encode_generic(summary_tag tag, const tensor_view& values, any_metadata metadata);
[[nodiscard]] encoded_event encode_generic(summary_tag tag, const string_tensor& values, any_metadata metadata);
[[nodiscard]] encoded_event encode_hparams(const std::vector<hparam>& values);
[[nodiscard]] encoded_event encode_hparams_columns(const std::vector<hparam>& examples,
                                                   const std::vector<std::string>& metric_tags);
[[nodiscard]] encoded_event encode_custom_scalars(const std::vector<chart_category>& layout);
[[nodiscard]] encoded_event encode_graph(const std::vector<graph_node>& nodes);
[[nodiscard]] encoded_event encode_session_log(const session_log& entry);
[[nodiscard]] encoded_event encode_checkpoint_log(std::string_view path);
[[nodiscard]] encoded_event encode_log_message(std::string_view text);

/// Calls `add` with an event for each part of the mesh. If any part is wrong, it throws before the first call.
void encode_mesh(summary_tag tag, const tensor_view& vertices, const mesh_options& options,
                 function_ref<void(const encoded_event&)> add);

/// Calls `add` with an event for each value, and with its wall time. If any is wrong, it throws before the first call.
void encode_import(const event& source, function_ref<void(const encoded_event&, double)> add);

/// Writes the projector's files for these points, and adds them to its configuration.
void write_embedding(const std::filesystem::path& directory, summary_tag tag, const tensor_view& points,
                     std::int64_t step, const embedding_options& options);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/detail/impl/encoders.ipp>
#endif
