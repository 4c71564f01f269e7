#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>

namespace hookline {

/// Where an image tensor has its channels. Any layout may have a batch axis in front.
enum class image_layout : std::uint8_t {
  automatic,  ///< The first of hwc, chw and hw that gives one, three or four channels.
  hwc,
  chw,
  hw
};

/// How a tensor becomes an image.
struct image_options {
  image_layout layout = image_layout::automatic;
  bool is_bgr = false;
  /// Stretches the values from the least to the greatest. Otherwise floats and bools run to 1, and integers to 255.
  bool normalize = false;
  /// The number of images in each row of a batch's grid. With 0 the grid is about square.
  std::int64_t columns = 0;
};

}  // namespace hookline
