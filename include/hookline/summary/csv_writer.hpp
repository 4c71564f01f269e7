#pragma once

#include <hookline/summary/csv_row.hpp>
#include <hookline/summary/event_file_writer.hpp>

#include <filesystem>

namespace hookline {

/// The writer policy for people without TensorBoard: it appends scalars to one CSV file, and leaves out the other
/// kinds. It is as lazy as an event_file_writer, and has the same options.
class csv_writer : public event_file_writer {
 public:
  /// A writer that is switched off.
  csv_writer() = default;
  /// Appends to the file at this path, or to `scalars.csv` in it if it is a directory or ends in a slash. An empty path
  /// switches it off.
  explicit csv_writer(const std::filesystem::path& path, const writer_options& options = {});
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/csv_writer.ipp>
#endif
