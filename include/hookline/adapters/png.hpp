#pragma once

// Include this in any one source file, and link libpng, to have every image summary compressed.

#if !__has_include(<png.h>)
#error "hookline/adapters/png.hpp needs libpng: install libpng-dev (Debian, Ubuntu) or libpng (conda-forge)"
#endif

#include <hookline/summary/kinds/png.hpp>
#include <hookline/support/error.hpp>

#include <png.h>

#include <array>
#include <string>

namespace hookline {

[[nodiscard]] inline std::string compressed_png(const bitmap& image) {
  constexpr std::array<png_uint_32, 4> formats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image description{};
  description.version = PNG_IMAGE_VERSION;
  description.width = static_cast<png_uint_32>(image.width);
  description.height = static_cast<png_uint_32>(image.height);
  description.format = formats.at(image.channels - 1);
  description.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = image.bytes.size() + image.height + (image.bytes.size() / 4) + 1024;
  std::string png(size, '\0');
  if (png_image_write_to_memory(&description, png.data(), &size, 0, image.bytes.data(), 0, nullptr) == 0) {
    detail::fail("libpng cannot encode an image: {}", static_cast<const char*>(description.message));
  }
  png.resize(size);
  return png;
}

namespace detail {

inline const png_encoder encoder_before_libpng = set_png_encoder(compressed_png);

}  // namespace detail
}  // namespace hookline
