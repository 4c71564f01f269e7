#pragma once

#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/event.hpp>

#include <protozero/varint.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Appends a repeated field's numbers, packed or not, keeping the low `size` bytes of each varint.
inline void append_numbers(const field_reader& field, field_reader::wire_type type, std::size_t size, std::string& to) {
  const auto append = [&](std::uint64_t number) { to.append(reinterpret_cast<const char*>(&number), size); };
  if (!field.is_bytes()) {
    append(field.bits(type));
  } else if (const auto packed = field.bytes(); type != field_reader::wire_type::varint) {
    if (packed.size() % size != 0) fail("malformed protobuf: a list of numbers ends in part of one");
    to += packed;
  } else {
    try {
      const char* end = packed.data() + packed.size();
      for (const char* next = packed.data(); next != end;) append(protozero::decode_varint(&next, end));
    } catch (const protozero::exception& malformed) {
      fail("malformed protobuf: {}", malformed.what());
    }
  }
}

[[nodiscard]] inline extents parse_shape(std::string_view bytes) {
  extents shape;
  std::size_t bound = 1;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() != 2) continue;
    std::int64_t size = 0;
    for (field_reader dimension{field.bytes()}; dimension.next();) {
      if (dimension.number() == 1) size = dimension.integer();
    }
    if (size < 0 || static_cast<std::size_t>(size) > max_event_size / bound) {
      fail("a tensor's shape is impossible in an event, which is smaller than 2 GiB");
    }
    bound *= std::max<std::size_t>(static_cast<std::size_t>(size), 1);
    shape.push_back(size);
  }
  return shape;
}

inline constexpr std::size_t max_repeated_bytes = std::size_t{16} << 20U;

/// TensorFlow may list fewer values than the shape has, and means the last one to repeat. `repeated` counts the bytes
/// that the event has gained so.
inline void repeat_last_value(tensor_data& tensor, std::size_t& repeated) {
  const auto size = size_of(tensor.type);
  const auto needed = view_of(tensor).size_bytes();
  if (tensor.bytes.size() >= needed || tensor.bytes.size() % size != 0) return;
  repeated += needed - tensor.bytes.size();
  if (repeated > max_repeated_bytes) fail("repeated values may fill 16 MiB of an event, and these need more");
  auto& bytes = tensor.bytes;
  bytes.reserve(needed);
  if (bytes.empty()) bytes.resize(size);
  for (const auto last = bytes.size() - size; bytes.size() < needed;) bytes.append(bytes, last, needed - bytes.size());
}

/// Sets `tensor` or `strings` from a TensorProto, and neither if hookline has no such dtype.
inline void parse_tensor(std::string_view bytes, summary_value& value, std::size_t& repeated) {
  using wire_type = field_reader::wire_type;
  std::int64_t type = 0;
  string_tensor text;
  for (field_reader field{bytes}; field.next();) {
    if (field.number() == 1) type = field.integer();
    if (field.number() == 2) text.shape = parse_shape(field.bytes());
    if (field.number() == 8) text.strings.emplace_back(field.bytes());
  }
  if (type == tensorflow_string) {
    if (text.shape.product() != std::ssize(text.strings)) fail("a tensor's strings do not match its shape");
    value.strings = std::move(text);
    return;
  }
  const auto* known = std::find(tensorflow_types.begin(), tensorflow_types.end(), type);
  if (known == tensorflow_types.end()) return;
  tensor_data tensor{static_cast<dtype>(known - tensorflow_types.begin()), text.shape, {}};
  bool is_raw = false;
  for (field_reader field{bytes}; field.next();) {
    switch (field.number()) {
      case 4: is_raw = !field.bytes().empty(); [[fallthrough]];
      case 18: tensor.bytes += field.bytes(); break;
      case 5:
      case 9: append_numbers(field, wire_type::fixed32, 4, tensor.bytes); break;
      case 6: append_numbers(field, wire_type::fixed64, 8, tensor.bytes); break;
      case 7:
      case 10:
      case 11:
      case 13:
      case 16:
      case 17: append_numbers(field, wire_type::varint, size_of(tensor.type), tensor.bytes); break;
      default: break;
    }
  }
  if (!is_raw) repeat_last_value(tensor, repeated);
  if (tensor.bytes.size() != view_of(tensor).size_bytes()) fail("a tensor's values do not match its shape");
  value.tensor = std::move(tensor);
}

}  // namespace hookline::detail
