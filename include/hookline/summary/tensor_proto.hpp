#pragma once

#include <hookline/summary/protobuf.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Strings in row-major order, with a shape.
struct string_tensor {
  std::vector<std::string> strings;
  extents shape;
};

namespace detail {

/// TensorFlow's DataType for each dtype, in the order of that enum.
inline constexpr std::array<std::int64_t, 16> tensorflow_types{10, 4, 6, 17, 5, 22, 3, 23, 9, 25, 24, 19, 14, 1, 2, 8};
inline constexpr std::int64_t tensorflow_string = 7;

template <class T>
concept string_like = std::convertible_to<const T&, std::string_view>;

template <class T>
concept string_list = std::ranges::range<const T> && string_like<std::ranges::range_value_t<const T>>;

template <class T>
concept string_table = std::ranges::range<const T> && string_list<std::ranges::range_value_t<const T>>;

/// A string, a range of them, a range of such rows, or a string_tensor.
template <class T>
concept strings = string_like<T> || string_list<T> || string_table<T> || std::same_as<T, string_tensor>;

template <strings T>
[[nodiscard]] string_tensor strings_of(const T& value) {
  string_tensor all;
  if constexpr (string_like<T>) {
    all.strings.emplace_back(std::string_view{value});
  } else if constexpr (string_list<T>) {
    for (const auto& item : value) all.strings.emplace_back(std::string_view{item});
    all.shape = {all.strings.size()};
  } else if constexpr (string_table<T>) {
    all.shape = {0, 0};
    for (const auto& row : value) {
      const auto cells = strings_of(row);
      if (all.shape[0]++ > 0 && cells.shape[0] != all.shape[1]) fail("the rows of a table must be equally long");
      all.shape[1] = cells.shape[0];
      all.strings.insert(all.strings.end(), cells.strings.begin(), cells.strings.end());
    }
  } else {
    all = value;
  }
  return all;
}

[[nodiscard]] inline message shape_proto(const extents& shape) {
  message encoded;
  for (const auto size : shape) encoded.nested(2, message{}.integer(1, size));
  return encoded;
}

template <class IfUsed = void>
[[nodiscard]] message tensor_proto(const tensor_view& view) {
  check_event_size(view.size_bytes());
  message encoded;
  encoded.integer(1, tensorflow_types[static_cast<std::size_t>(view.type)]).nested(2, shape_proto(view.shape));
  encoded.bytes(4, host_tensor::dense(view).view().bytes());
  return encoded;
}

template <class IfUsed = void>
[[nodiscard]] message tensor_proto(const string_tensor& value) {
  if (value.shape.product() != std::ssize(value.strings)) {
    fail("{} strings do not fill the shape {}", value.strings.size(), to_string(value.shape));
  }
  message encoded;
  encoded.integer(1, tensorflow_string).nested(2, shape_proto(value.shape));
  for (const auto& item : value.strings) encoded.bytes(8, item);
  return encoded;
}

}  // namespace detail
}  // namespace hookline
