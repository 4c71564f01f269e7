#pragma once

#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/error.hpp>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <protozero/version.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#if PROTOZERO_VERSION_CODE < 10700
#error "hookline needs protozero 1.7 or later"
#endif

namespace hookline::detail {

/// Protobuf's own limit on a message, less room for the fields around the largest part.
inline constexpr std::size_t max_event_size = (std::size_t{1} << 31U) - 64;

inline void check_event_size(std::size_t size) {
  if (size > max_event_size) fail("an event must be smaller than 2 GiB, and this one needs {} bytes", size);
}

/// Builds a protobuf message, a field at a time. Zero and empty values are written too, as members of a oneof must be.
class message {
 public:
  template <class Integer>
  message& integer(std::uint32_t field, Integer value) {
    return varint(field, static_cast<std::int64_t>(value));
  }
  message& float32(std::uint32_t field, float value) {
    protozero::pbf_writer{bytes_}.add_float(field, value);
    return *this;
  }
  message& float64(std::uint32_t field, double value) {
    protozero::pbf_writer{bytes_}.add_double(field, value);
    return *this;
  }
  message& bytes(std::uint32_t field, std::string_view value) {
    check_event_size(bytes_.size() + value.size());
    if (value.size() > room_to_wrap) bytes_.reserve(bytes_.size() + value.size() + room_to_wrap);
    protozero::pbf_writer{bytes_}.add_bytes(field, value.data(), value.size());
    return *this;
  }
  message& bytes(std::uint32_t field, std::span<const std::byte> value) {
    return bytes(field, {reinterpret_cast<const char*>(value.data()), value.size()});
  }
  /// Repairs the text, since a loader gives up at a string that is not UTF-8.
  message& text(std::uint32_t field, std::string_view value) {
    return is_utf8(value) ? bytes(field, value) : bytes(field, repaired_utf8(value));
  }
  message& nested(std::uint32_t field, const message& value) { return bytes(field, value.bytes_); }
  /// Makes all that is here one field of a new message. Unlike `nested`, it needs no second buffer.
  message& wrap(std::uint32_t field) {
    check_event_size(bytes_.size());
    std::array<char, std::size_t{2} * protozero::max_varint_length> head{};
    auto size = protozero::add_varint_to_buffer(head.data(), (field << 3U) | 2U);
    size += protozero::add_varint_to_buffer(head.data() + size, bytes_.size());
    bytes_.insert(0, head.data(), static_cast<std::size_t>(size));
    return *this;
  }

  [[nodiscard]] std::string_view view() const noexcept { return bytes_; }
  [[nodiscard]] std::string take() noexcept { return std::move(bytes_); }

 private:
  /// Enough for the usual tag and metadata, so that a large payload stays in its buffer.
  static constexpr std::size_t room_to_wrap = 512;

  message& varint(std::uint32_t field, std::int64_t value) {
    protozero::pbf_writer{bytes_}.add_int64(field, value);
    return *this;
  }

  std::string bytes_;
};

/// Walks over a message's fields. Throws an hl::error at malformed bytes, or at a field of an unexpected wire type.
class field_reader {
 public:
  using wire_type = protozero::pbf_wire_type;

  explicit field_reader(std::string_view bytes) noexcept : reader_{bytes.data(), bytes.size()} {}

  /// Moves to the next field, if there is one.
  [[nodiscard]] bool next() {
    try {
      if (!reader_.next()) return false;
      number_ = reader_.tag();
      switch (reader_.wire_type()) {
        case wire_type::varint: bits_ = reader_.get_uint64(); break;
        case wire_type::fixed32: bits_ = reader_.get_fixed32(); break;
        case wire_type::fixed64: bits_ = reader_.get_fixed64(); break;
        default: bytes_ = reader_.get_view(); break;
      }
      return true;
    } catch (const protozero::exception& malformed) {
      fail("malformed protobuf: {}", malformed.what());
    }
  }

  [[nodiscard]] std::uint32_t number() const noexcept { return number_; }
  [[nodiscard]] bool is_bytes() const noexcept { return reader_.wire_type() == wire_type::length_delimited; }
  [[nodiscard]] std::int64_t integer() const { return static_cast<std::int64_t>(bits(wire_type::varint)); }
  [[nodiscard]] float float32() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits(wire_type::fixed32)));
  }
  [[nodiscard]] double float64() const { return std::bit_cast<double>(bits(wire_type::fixed64)); }
  [[nodiscard]] std::string_view bytes() const {
    expect(wire_type::length_delimited);
    return {bytes_.data(), bytes_.size()};
  }
  /// The bits of a field that is not length-delimited.
  [[nodiscard]] std::uint64_t bits(wire_type type) const {
    expect(type);
    return bits_;
  }

 private:
  void expect(wire_type type) const {
    if (reader_.wire_type() != type) fail("malformed protobuf: field {} has the wrong wire type", number_);
  }

  protozero::pbf_reader reader_;
  protozero::data_view bytes_;
  std::uint64_t bits_ = 0;
  std::uint32_t number_ = 0;
};

}  // namespace hookline::detail
