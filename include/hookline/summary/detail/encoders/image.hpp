#pragma once

#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/kinds/png.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// A view of images as [batch, height, width, channels].
[[nodiscard]] inline tensor_view as_image_batch(std::string_view tag, const tensor_view& view, image_layout layout) {
  const auto rank = view.rank();
  const auto suits_channels = [&](std::size_t axis) { return view.shape[axis] <= 4 && view.shape[axis] != 2; };
  if (layout == image_layout::automatic) {
    layout = image_layout::hw;
    if (rank >= 3 && suits_channels(rank - 3)) layout = image_layout::chw;
    if (rank >= 3 && suits_channels(rank - 1)) layout = image_layout::hwc;
  }
  const std::string_view axes = layout == image_layout::hwc ? "nhwc" : layout == image_layout::chw ? "nchw" : "nhw";
  tensor_view batch{view.type, {1, 1, 1, 1}, {0, 0, 0, 0}, view.data};
  const bool has_right_rank = rank == axes.size() || rank + 1 == axes.size();
  for (std::size_t axis = 0; has_right_rank && axis < rank; ++axis) {
    const auto target = std::string_view{"nhwc"}.find(axes[axes.size() - rank + axis]);
    batch.shape[target] = view.shape[axis];
    batch.strides[target] = view.strides[axis];
  }
  if (!has_right_rank || batch.shape[3] > 4 || view.size() == 0) {
    fail("the image '{}' needs a height, a width and at most four channels, and was given {}", tag, describe(view));
  }
  check_event_size(view.size());
  return batch;
}

/// Widens a range to take in the finite values. It works on copies, which can stay in registers.
inline void extend_range(double& low, double& high, std::span<const double> values) noexcept {
  double least = low;
  double greatest = high;
  for (const double value : values) {
    if (!is_finite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  low = least;
  high = greatest;
}

/// The elements in row-major order as levels from 0 to 255. Those that are not finite are black.
[[nodiscard]] inline std::string levels_of(std::string_view tag, const tensor_view& view, bool normalize) {
  std::string levels(view.size(), '\0');
  if (view.type == dtype::u8 && !normalize) {
    copy_dense(view, levels.data());
    return levels;
  }
  double low = normalize ? std::numeric_limits<double>::max() : 0;
  double high = normalize ? -low : is_floating(view.type) || view.type == dtype::boolean ? 1 : 255;
  if (normalize) {
    require_real("image", tag, view);
    for (number_blocks block{"image", tag, in_memory_order(view)}; block.next();)
      extend_range(low, high, block.elements());
  }
  const double scale = high > low ? 255 / (high - low) : 0;
  std::size_t non_finite = 0;
  for (number_blocks block{"image", tag, view}; block.next();) {
    non_finite += replace_non_finite(block.elements(), low);
    block.clamp(low, high);
    for (auto& value : block.padded()) value = ((value - low) * scale) + 0.5;
    non_finite += replace_non_finite(block.elements(), 0.0);  // The range itself may overflow.
    block.copy_as<std::uint8_t>(levels.data());
  }
  report_non_finite("image", tag, non_finite, levels.size());
  return levels;
}

[[nodiscard]] inline std::size_t square_side(std::size_t count) noexcept {
  std::size_t side = 1;
  while (side * side < count) ++side;
  return side;
}

/// Lays a batch out row by row, in a grid with room for all of it.
[[nodiscard]] inline bitmap image_grid(std::string_view tag, const tensor_view& batch, const image_options& options,
                                       std::size_t rows, std::size_t columns) {
  const auto height = static_cast<std::size_t>(batch.shape[1]);
  const auto width = static_cast<std::size_t>(batch.shape[2]);
  bitmap grid{rows * height, columns * width, static_cast<std::size_t>(batch.shape[3])};
  auto levels = levels_of(tag, batch, options.normalize);
  for (std::size_t i = 0; options.is_bgr && grid.channels >= 3 && i < levels.size(); i += grid.channels) {
    std::swap(levels[i], levels[i + 2]);
  }
  if (rows * columns == 1) return {height, width, grid.channels, std::move(levels)};
  const auto line_size = width * grid.channels;
  grid.bytes.resize(grid.height * columns * line_size);
  for (std::size_t line = 0; line * line_size < levels.size(); ++line) {
    const auto image = line / height;
    const auto y = (image / columns * height) + (line % height);
    levels.copy(&grid.bytes[((y * columns) + (image % columns)) * line_size], line_size, line * line_size);
  }
  return grid;
}

[[nodiscard]] inline encoded_event image_event(std::string_view tag, const image_data& image) {
  message proto;
  proto.integer(1, image.height).integer(2, image.width).integer(3, image.channels).bytes(4, image.encoded);
  return summary_event(tag, "images", proto.wrap(4));
}

[[nodiscard]] inline encoded_event image_event(std::string_view tag, const tensor_view& pixels,
                                               const image_options& options) {
  if (options.columns < 0) fail("the image '{}' cannot have {} columns", tag, options.columns);
  const auto batch = as_image_batch(tag, pixels, options.layout);
  const auto count = static_cast<std::size_t>(batch.shape[0]);
  const auto columns =
      options.columns == 0 ? square_side(count) : std::min(static_cast<std::size_t>(options.columns), count);
  const auto grid = image_grid(tag, batch, options, (count + columns - 1) / columns, columns);
  return image_event(tag, {static_cast<std::int64_t>(grid.height), static_cast<std::int64_t>(grid.width),
                           batch.shape[3], encode_png(grid)});
}

}  // namespace hookline::detail
