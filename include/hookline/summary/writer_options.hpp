#pragma once

#include <hookline/support/config.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace hookline {

/// How an event_file_writer or a csv_writer queues its events, and what it does when a write fails.
struct writer_options {
  /// The number of events that may wait to be written. At this many, or at 2 MiB, the caller waits.
  std::int64_t max_queue = 65'536;
  /// The longest that an event stays in memory.
  std::chrono::duration<double> flush_period{2};
  /// Ends the event file's name.
  std::string filename_suffix = {};
  /// Whether a sink's failure is logged and counted, instead of thrown.
  bool drop_on_failure = false;
};

}  // namespace hookline
