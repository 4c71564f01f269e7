#pragma once

// Include this in any one source file, and link libpng, to have every image summary compressed.

#if !__has_include(<png.h>)
#error "hookline/adapters/png.hpp needs libpng: install libpng-dev (Debian, Ubuntu) or libpng (conda-forge)"
#endif

#include <hookline/summary/kinds/png.hpp>
#include <hookline/support/error.hpp>

#include <png.h>
#include <zlib.h>

#include <array>
#include <csetjmp>
#include <cstddef>
#include <string>

namespace hookline {

namespace detail {

/// libpng reports an error by longjmp, so this function holds nothing with a destructor.
[[nodiscard]] inline bool write_png(png_struct* encoder, png_info* info, const bitmap& image) {
  if (setjmp(png_jmpbuf(encoder)) != 0) return false;
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  png_set_user_limits(encoder, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(encoder, info, static_cast<png_uint_32>(image.width), static_cast<png_uint_32>(image.height), 8,
               types[image.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // One fixed filter and no search for matches: several times as fast as the defaults, and nearly as small.
  png_set_filter(encoder, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_strategy(encoder, Z_RLE);
  png_write_info(encoder, info);
  for (std::size_t y = 0; y < image.height; ++y) {
    png_write_row(encoder, reinterpret_cast<const png_byte*>(&image.bytes[y * image.width * image.channels]));
  }
  png_write_end(encoder, nullptr);
  return true;
}

inline void append_png_bytes(png_struct* encoder, png_byte* bytes, std::size_t size) {
  static_cast<std::string*>(png_get_io_ptr(encoder))->append(reinterpret_cast<const char*>(bytes), size);
}

}  // namespace detail

/// Encodes a PNG with libpng. Including this header makes it the encoder of every image summary.
[[nodiscard]] inline std::string compressed_png(const bitmap& image) {
  struct handles {
    png_struct* encoder = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_info* info = png_create_info_struct(encoder);
    ~handles() { png_destroy_write_struct(&encoder, &info); }
  } libpng;
  std::string png;
  png.reserve(image.bytes.size());
  png_set_write_fn(libpng.encoder, &png, detail::append_png_bytes, [](png_struct*) {});
  if (libpng.info == nullptr || !detail::write_png(libpng.encoder, libpng.info, image)) {
    detail::fail("libpng cannot encode an image of {} by {} pixels", image.width, image.height);
  }
  return png;
}

namespace detail {

inline const png_encoder encoder_before_libpng = set_png_encoder(compressed_png);

}  // namespace detail
}  // namespace hookline
