#pragma once

// The projector reads no events. It reads projector_config.pbtxt in the run's directory, and the files that it names.

#include <hookline/summary/detail/encoders/image.hpp>
#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/kinds/embedding.hpp>
#include <hookline/summary/kinds/png.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace hookline::detail {

inline constexpr std::size_t max_sprite_sheet_side = 8192;

[[nodiscard]] inline std::string points_table(std::string_view tag, const tensor_view& points) {
  std::vector<float> values(points.size());
  const auto non_finite = copy_as_floats("embedding", tag, points, values);
  const auto dimensions = static_cast<std::size_t>(points.shape[1]);
  constexpr std::size_t longest = sizeof "-1.17549435e-38";
  std::string table;
  table.reserve(longest * values.size());
  for (std::size_t i = 0, column = 0; i < values.size(); ++i) {
    std::array<char, longest> cell;
    char* const end = std::to_chars(cell.data(), &cell.back(), values[i]).ptr;
    if (++column == dimensions) column = 0;
    *end = column == 0 ? '\n' : '\t';
    table.append(cell.data(), static_cast<std::size_t>(end + 1 - cell.data()));
  }
  report_non_finite("embedding", tag, non_finite, values.size());
  return table;
}

[[nodiscard]] inline std::string labels_table(std::string_view tag, const embedding_options& options,
                                              std::size_t count) {
  auto columns = options.columns;
  if (!options.labels.empty()) columns.insert(columns.begin(), {"label", options.labels});
  std::string table;
  const auto add_row = [&](auto cell_of) {
    for (const auto& column : columns) {
      // The format has no quoting, and the projector skips blank lines.
      const auto cell = printable(repaired_utf8(cell_of(column)));
      table += cell.find_first_not_of(' ') == std::string::npos ? "(blank)" : cell;
      table += &column == &columns.back() ? '\n' : '\t';
    }
  };
  for (const auto& column : columns) {
    if (column.values.size() != count)
      fail("the embedding '{}' has {} labels for {} points", tag, column.values.size(), count);
  }
  if (columns.size() > 1) add_row([](const label_column& column) { return std::string_view{column.name}; });
  for (std::size_t i = 0; i < count; ++i)
    add_row([i](const label_column& column) { return std::string_view{column.values[i]}; });
  return table;
}

/// Text as a string in protobuf's text format.
[[nodiscard]] inline std::string pbtxt_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = byte >= ' ' && byte < 0x7F && letter != '"' && letter != '\\';
    quoted += is_plain ? std::string{letter} : fmt::format("\\{:03o}", byte);
  }
  return quoted + '"';
}

/// A reader sees the old contents or the new, never a part.
inline void replace_file(const std::filesystem::path& path, std::string_view contents) {
  atomic_file replacement{path};
  replacement.write(contents);
  replacement.publish();
}

HOOKLINE_PROCESS_WIDE inline std::mutex& projector_mutex() {
  static std::mutex mutex;
  return mutex;
}

/// Adds a line to the configuration, in place of any that starts the same way.
inline void configure_projector(const std::filesystem::path& directory, std::string_view start, std::string_view rest) {
  const auto path = directory / "projector_config.pbtxt";
  std::string config;
  if (is_present(path)) {
    const auto existing = file::open_to_read(path);
    config.resize(existing.size());
    config.resize(existing.read_at(0, std::as_writable_bytes(std::span{config})));
    if (!config.ends_with('\n')) config += '\n';
  }
  if (const auto at = config.find(start); at != std::string::npos) config.erase(at, config.find('\n', at) + 1 - at);
  replace_file(path, fmt::format("{}{}{}\n", config, start, rest));
}

inline void write_projector_files(const std::filesystem::path& directory, std::string_view tag,
                                  const tensor_view& points, std::int64_t step, const embedding_options& options) {
  if (points.rank() != 2 || points.size() == 0) {
    fail("the embedding '{}' needs a row for each point, and was given {}", tag, describe(points));
  }
  // A tag may hold anything, so its files are named by its checksum.
  const auto stem = fmt::format("embeddings/{:08x}-{}", crc32c(std::as_bytes(std::span{tag})), step);
  const auto count = static_cast<std::size_t>(points.shape[0]);
  const auto labels = labels_table(tag, options, count);
  auto fields = fmt::format(R"( tensor_path: "{}.tsv" tensor_shape: {})", stem, to_string(points.shape));
  if (!labels.empty()) fields += fmt::format(R"( metadata_path: "{}-labels.tsv")", stem);
  std::string sheet;
  if (options.sprites) {
    const auto sprites = options.sprites.fetch();
    const auto batch = as_image_batch(tag, sprites.view(), options.sprite_format.layout);
    if (batch.shape[0] != points.shape[0])
      fail("the embedding '{}' has {} sprites for {} points", tag, batch.shape[0], count);
    const auto side = square_side(count);
    if (side * static_cast<std::size_t>(std::max(batch.shape[1], batch.shape[2])) > max_sprite_sheet_side) {
      fail("the sprites of the embedding '{}' need a sheet of more than {} pixels a side", tag, max_sprite_sheet_side);
    }
    sheet = encode_png(image_grid(tag, batch, options.sprite_format, side, side));
    fields += fmt::format(R"( sprite {{ image_path: "{}.png" single_image_dim: [{}, {}] }})", stem, batch.shape[2],
                          batch.shape[1]);
  }

  const auto coordinates = points_table(tag, points);  // The slow part comes after every refusal.
  const std::lock_guard lock{projector_mutex()};
  make_directories(directory / "embeddings");
  replace_file(directory / (stem + ".tsv"), coordinates);
  if (!labels.empty()) replace_file(directory / (stem + "-labels.tsv"), labels);
  if (!sheet.empty()) replace_file(directory / (stem + ".png"), sheet);
  configure_projector(directory, "embeddings { tensor_name: " + pbtxt_string(fmt::format("{}:{:05}", tag, step)),
                      fields + " }");
}

}  // namespace hookline::detail
