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
  /// Whether a failure on which the writer gives up is logged and counted, instead of thrown.
  bool drop_on_failure = false;
  /// The most that is held in memory while the disk fails or hangs. Events beyond it are dropped, with a warning.
  std::int64_t max_held_bytes = std::int64_t{64} << 20U;
  /// The longest that a caller waits for a disk that does not answer, and that sync() waits for one that fails.
  std::chrono::duration<double> max_stall{5};
  /// The writer gives up when its attempts have failed for this long.
  std::chrono::duration<double> give_up_after{1800};
  /// The longest that closing waits for a disk that fails or hangs.
  std::chrono::duration<double> give_up_at_close{60};
};

}  // namespace hookline
