#include "helpers.hpp"

#include <hookline/adapters/png.hpp>

#include <random>

namespace {

std::string decoded_png(const std::string& png) {
  png_image description{};
  description.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_memory(&description, png.data(), png.size()) != 0);
  std::string pixels(std::size_t{description.width} * description.height * PNG_IMAGE_PIXEL_SIZE(description.format),
                     '\0');
  REQUIRE(png_image_finish_read(&description, nullptr, pixels.data(), 0, nullptr) != 0);
  return pixels;
}

}  // namespace

TEST_CASE("both PNG encoders keep every pixel", "[summary]") {
  std::mt19937 random{1};
  for (const std::size_t channels : {1, 2, 3, 4}) {
    for (const std::size_t height : {1, 255, 700}) {
      hl::bitmap image{height, 256 / channels, channels};
      image.bytes.resize(image.height * image.width * channels);
      for (auto& level : image.bytes) level = static_cast<char>(random());
      CHECK((decoded_png(hl::uncompressed_png(image)) == image.bytes));
      CHECK((decoded_png(hl::compressed_png(image)) == image.bytes));
    }
  }
}

TEST_CASE("including the PNG adapter compresses image summaries", "[summary]") {
  hl::memory_writer writer;
  const std::vector<std::uint8_t> flat(10'000, 7);
  writer.image("flat", hl::tensor_view{flat.data(), {100, 100}}, 1);
  CHECK(last_value(writer).image->encoded.size() < 1000);
}
