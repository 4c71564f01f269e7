#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace hookline::detail {

/// What one of TensorBoard's own plugins takes. Anything else can make a loader fail.
struct plugin_rule {
  std::string_view name;
  data_class storage;
  bool (*accepts)(bool is_text, const extents& shape);
};

inline constexpr std::array<plugin_rule, 9> plugin_rules{{
    {"scalars", data_class::scalar,
     [](bool is_text, const extents& shape) { return !is_text && shape.product() == 1; }},
    {"histograms", data_class::tensor,
     [](bool is_text, const extents& shape) { return !is_text && shape.size() == 2 && shape[1] == 3; }},
    {"pr_curves", data_class::tensor,
     [](bool is_text, const extents& shape) { return !is_text && shape.size() == 2 && shape[0] == 6; }},
    {"mesh", data_class::tensor, [](bool is_text, const extents& shape) { return !is_text && shape.size() == 3; }},
    {"text", data_class::tensor, [](bool is_text, const extents&) { return is_text; }},
    {"custom_scalars", data_class::tensor, [](bool is_text, const extents& shape) { return is_text && shape.empty(); }},
    {"hparams", data_class::tensor, [](bool, const extents&) { return true; }},
    {"images", data_class::blob_sequence,
     [](bool is_text, const extents& shape) { return is_text && shape.size() == 1 && shape[0] >= 2; }},
    {"audio", data_class::blob_sequence,
     [](bool is_text, const extents& shape) { return is_text && shape.size() == 2 && shape[1] == 2; }},
}};

/// Throws unless both loaders would keep such a tensor, and returns how they store it.
inline data_class settle_storage(std::string_view tag, bool is_text, const extents& shape, summary_metadata& metadata) {
  const auto* rule = std::find_if(plugin_rules.begin(), plugin_rules.end(),
                                  [&](const plugin_rule& each) { return each.name == metadata.plugin_name; });
  bool is_accepted = true;
  if (rule != plugin_rules.end()) {
    is_accepted =
        rule->accepts(is_text, shape) && (metadata.storage == data_class::unknown || metadata.storage == rule->storage);
    for (field_reader content{metadata.content}; content.next();) continue;  // Throws if it is not protobuf.
  } else if (metadata.storage == data_class::unknown) {
    metadata.storage = data_class::tensor;
  } else if (metadata.storage != data_class::tensor) {
    is_accepted =
        metadata.storage == data_class::scalar ? !is_text && shape.product() == 1 : is_text && shape.size() == 1;
  }
  if (!is_accepted) {
    fail("the plugin '{}' cannot show '{}', which is {} of shape {}", metadata.plugin_name, tag,
         is_text ? "strings" : "numbers", to_string(shape));
  }
  return rule != plugin_rules.end() ? rule->storage : metadata.storage;
}

[[nodiscard]] inline encoded_event generic_event(std::string_view tag, const tensor_view& values,
                                                 summary_metadata metadata) {
  // The fast loader drops a scalar that is not a float32 of rank 0.
  const bool is_scalar = settle_storage(tag, false, values.shape, metadata) == data_class::scalar;
  const float number = is_scalar ? static_cast<float>(scalar_value(values)) : 0;
  return tensor_event(tag, tensor_proto(is_scalar ? view_of(number) : values), metadata);
}

[[nodiscard]] inline encoded_event generic_event(std::string_view tag, const string_tensor& values,
                                                 summary_metadata metadata) {
  settle_storage(tag, true, values.shape, metadata);
  return tensor_event(tag, tensor_proto(values), metadata);
}

}  // namespace hookline::detail
