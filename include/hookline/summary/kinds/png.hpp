#pragma once

#include <hookline/support/config.hpp>

#include <boost/crc.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline {

/// Rows of pixels from the top, each pixel one to four bytes: grey, grey and alpha, RGB or RGBA.
struct bitmap {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;
  std::string bytes = {};
};

using png_encoder = std::string (*)(const bitmap&);

namespace detail {

HOOKLINE_PROCESS_WIDE inline constinit std::atomic<png_encoder> chosen_png_encoder = nullptr;

inline void append_big_endian(std::string& to, std::size_t value) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) to += static_cast<char>(value >> shift);
}

inline void append_png_chunk(std::string& to, std::string_view type, std::string_view data) {
  append_big_endian(to, data.size());
  const auto start = to.size();
  (to += type) += data;
  boost::crc_32_type crc;
  crc.process_bytes(to.data() + start, to.size() - start);
  append_big_endian(to, crc.checksum());
}

/// A zlib stream of stored blocks.
template <class IfUsed = void>
[[nodiscard]] std::string stored_zlib(std::string_view data) {
  std::string stream = "\x78\x01";
  std::uint64_t sum = 1;
  std::uint64_t sum_of_sums = 0;
  while (!data.empty()) {
    const auto block = data.substr(0, 0xFFFF);
    data.remove_prefix(block.size());
    stream += static_cast<char>(data.empty());
    for (const auto half : {block.size(), ~block.size()})
      stream += {static_cast<char>(half), static_cast<char>(half >> 8U)};
    stream += block;
    for (const char byte : block) sum_of_sums += sum += static_cast<unsigned char>(byte);
    sum %= 65521;
    sum_of_sums %= 65521;
  }
  append_big_endian(stream, (sum_of_sums << 16U) | sum);
  return stream;
}

}  // namespace detail

/// A PNG without compression, which needs no library.
[[nodiscard, gnu::noinline]] inline std::string uncompressed_png(const bitmap& image) {
  std::string header;
  detail::append_big_endian(header, image.width);
  detail::append_big_endian(header, image.height);
  header += {8, "\0\4\2\6"[image.channels - 1], 0, 0, 0};  // Bits a channel, colour type, and no options.
  std::string rows;
  const auto row_size = image.width * image.channels;
  for (std::size_t y = 0; y < image.height; ++y) (rows += '\0').append(image.bytes, y * row_size, row_size);
  std::string png = "\x89PNG\r\n\x1A\n";
  detail::append_png_chunk(png, "IHDR", header);
  detail::append_png_chunk(png, "IDAT", detail::stored_zlib(rows));
  detail::append_png_chunk(png, "IEND", {});
  return png;
}

/// Chooses the encoder of every image in the process, and returns the one before. Null stands for uncompressed_png.
inline png_encoder set_png_encoder(png_encoder encoder) noexcept {
  return detail::chosen_png_encoder.exchange(encoder);
}

[[nodiscard]] inline std::string encode_png(const bitmap& image) {
  const auto chosen = detail::chosen_png_encoder.load();
  return chosen != nullptr ? chosen(image) : uncompressed_png(image);
}

}  // namespace hookline
