#pragma once

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/summary/kinds/png.hpp>

#include <boost/crc.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline {

namespace detail {

HOOKLINE_PROCESS_WIDE inline constinit std::atomic<png_encoder> chosen_png_encoder = nullptr;

/// The four bytes of a number, the most significant first.
[[nodiscard]] inline std::string big_endian(std::size_t value) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

/// zlib's checksum.
class adler_sum {
 public:
  /// Takes at most 65,535 bytes. Each of sixteen lanes sums every sixteenth one, and they are weighted at the end.
  void add(std::string_view bytes) noexcept {
    constexpr std::size_t lanes = 16;
    std::array<std::uint32_t, lanes> sums{};
    std::array<std::uint32_t, lanes> sums_of_sums{};
    sum_of_sums_ += sum_ * (bytes.size() / lanes * lanes);
    for (; bytes.size() >= lanes; bytes.remove_prefix(lanes)) {
      const auto row = load<std::array<std::uint8_t, lanes>>(&bytes.front());
      for (std::size_t i = 0; i < lanes; ++i) sums_of_sums[i] += sums[i] += row[i];
    }
    for (std::size_t i = 0; i < lanes; ++i) {
      sum_ += sums[i];
      sum_of_sums_ += (lanes * sums_of_sums[i]) - (i * sums[i]);
    }
    for (const char byte : bytes) sum_of_sums_ += sum_ += static_cast<unsigned char>(byte);
    sum_ %= 65521;
    sum_of_sums_ %= 65521;
  }

  [[nodiscard]] std::size_t value() const noexcept { return (sum_of_sums_ << 16U) | sum_; }

 private:
  std::uint64_t sum_ = 1;
  std::uint64_t sum_of_sums_ = 0;
};

/// `append_data` adds the chunk's data to the same string.
void append_png_chunk(std::string& to, std::string_view type, auto append_data) {
  const auto start = to.size() + 4;
  to.append(4, '\0') += type;
  append_data();
  to.replace(start - 4, 4, big_endian(to.size() - start - type.size()));
  boost::crc_32_type crc;
  crc.process_bytes(to.data() + start, to.size() - start);
  to += big_endian(crc.checksum());
}

/// A zlib stream of stored blocks. They hold each row after a zero, which says that it is not filtered.
inline void append_stored_rows(std::string& to, const bitmap& image) {
  const auto row_size = image.width * image.channels;
  const auto total = image.height * (row_size + 1);
  to += "\x78\x01";
  adler_sum checksum;
  for (std::size_t done = 0; done < total;) {
    const auto size = std::min<std::size_t>(0xFFFF, total - done);
    const auto end = done + size;
    to += static_cast<char>(end == total);
    for (const auto half : {size, ~size}) to += {static_cast<char>(half), static_cast<char>(half >> 8U)};
    while (done < end) {
      const auto y = done / (row_size + 1);
      if (done == y * (row_size + 1)) {
        to += '\0';
        ++done;
      }
      const auto length = std::min(end, (y + 1) * (row_size + 1)) - done;
      to.append(image.bytes, done - y - 1, length);
      done += length;
    }
    checksum.add({to.data() + to.size() - size, size});
  }
  to += big_endian(checksum.value());
}

}  // namespace detail

HOOKLINE_INLINE std::string uncompressed_png(const bitmap& image) {
  std::string png = "\x89PNG\r\n\x1A\n";
  png.reserve(image.bytes.size() + image.height + ((image.bytes.size() + image.height) / 8192) + 128);
  detail::append_png_chunk(png, "IHDR", [&] {
    png += detail::big_endian(image.width);
    png += detail::big_endian(image.height);
    png += {8, "\0\4\2\6"[image.channels - 1], 0, 0, 0};  // Bits a channel, colour type, and no options.
  });
  detail::append_png_chunk(png, "IDAT", [&] { detail::append_stored_rows(png, image); });
  detail::append_png_chunk(png, "IEND", [] {});
  return png;
}

HOOKLINE_INLINE png_encoder set_png_encoder(png_encoder encoder) noexcept {
  return detail::chosen_png_encoder.exchange(encoder);
}

HOOKLINE_INLINE std::string encode_png(const bitmap& image) {
  const auto chosen = detail::chosen_png_encoder.load();
  return chosen != nullptr ? chosen(image) : uncompressed_png(image);
}

}  // namespace hookline
