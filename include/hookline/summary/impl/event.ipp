#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <optional>

namespace hookline {

HOOKLINE_INLINE tensor_view tensor_traits<tensor_data>::view(const tensor_data& value) {
  return {value.type, value.shape, value.bytes.data()};
}

HOOKLINE_INLINE std::optional<float> scalar_of(const summary_value& value) {
  const bool is_number = value.tensor && value.tensor->shape.product() == 1 && value.tensor->type != dtype::c64;
  if (!is_number || value.metadata.plugin_name != detail::scalars_plugin) return value.scalar;
  return static_cast<float>(scalar_value(*value.tensor));
}

}  // namespace hookline
