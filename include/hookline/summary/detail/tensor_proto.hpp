#pragma once

#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/string_tensor.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace hookline::detail {

/// TensorFlow's DataType for each dtype that has an element type, in the order of that enum.
inline constexpr std::array<std::int64_t, 16> tensorflow_types{10, 4, 6, 17, 5, 22, 3, 23, 9, 25, 24, 19, 14, 1, 2, 8};
inline constexpr std::int64_t tensorflow_string = 7;

[[nodiscard]] inline message shape_proto(const extents& shape) {
  message encoded;
  for (const auto size : shape) encoded.nested(2, message{}.integer(1, size));
  return encoded;
}

[[nodiscard]] inline message tensor_proto(const tensor_view& view) {
  if (!has_element_type(view.type)) fail("an event file cannot hold a tensor of {}", name_of(view.type));
  check_event_size(view.size_bytes());
  message encoded;
  encoded.integer(1, tensorflow_types[static_cast<std::size_t>(view.type)]).nested(2, shape_proto(view.shape));
  encoded.bytes(4, host_tensor::dense(view).view().bytes());
  return encoded;
}

[[nodiscard]] inline message tensor_proto(const string_tensor& value) {
  if (value.shape.product() != std::ssize(value.strings)) {
    fail("{} strings do not fill the shape {}", value.strings.size(), to_string(value.shape));
  }
  message encoded;
  encoded.integer(1, tensorflow_string).nested(2, shape_proto(value.shape));
  for (const auto& item : value.strings) encoded.bytes(8, item);
  return encoded;
}

}  // namespace hookline::detail
