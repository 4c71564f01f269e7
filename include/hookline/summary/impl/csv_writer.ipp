#pragma once

#include <hookline/summary/csv_writer.hpp>
#include <hookline/summary/detail/csv_sink.hpp>
#include <hookline/support/os/path.hpp>

#include <filesystem>
#include <memory>

namespace hookline {

namespace detail {

[[nodiscard]] inline std::filesystem::path table_path(const std::filesystem::path& path) {
  return !path.has_filename() || is_folder(path) ? path / "scalars.csv" : path;
}

}  // namespace detail

HOOKLINE_INLINE csv_writer::csv_writer(const std::filesystem::path& path, const writer_options& options)
    : event_file_writer{
          path.empty() ? event_file_writer{}
                       : event_file_writer{std::make_shared<detail::csv_sink>(detail::table_path(path)), options}} {}

}  // namespace hookline
