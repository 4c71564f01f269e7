#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <string>

namespace hookline {

/// Rows of pixels from the top, each pixel one to four bytes: grey, grey and alpha, RGB or RGBA.
struct bitmap {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;
  std::string bytes = {};
};

/// A function that turns pixels into the bytes of a PNG file.
using png_encoder = std::string (*)(const bitmap&);

/// Encodes a PNG without compression, which needs no library.
[[nodiscard]] std::string uncompressed_png(const bitmap& image);

/// Chooses the encoder of every image in the process, and returns the one before. Null stands for uncompressed_png.
png_encoder set_png_encoder(png_encoder encoder) noexcept;

/// Encodes a PNG with the encoder that set_png_encoder chose.
[[nodiscard]] std::string encode_png(const bitmap& image);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/kinds/impl/png.ipp>
#endif
