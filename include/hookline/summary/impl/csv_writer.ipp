#pragma once

#include <hookline/summary/csv_writer.hpp>
#include <hookline/summary/detail/csv_sink.hpp>

#include <filesystem>
#include <memory>

namespace hookline {

HOOKLINE_INLINE csv_writer::csv_writer(const std::filesystem::path& path, const writer_options& options)
    : event_file_writer{path.empty() ? event_file_writer{}
                                     : event_file_writer{std::make_shared<detail::csv_sink>(path), options}} {}

}  // namespace hookline
