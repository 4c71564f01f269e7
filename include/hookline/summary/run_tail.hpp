#pragma once

#include <hookline/summary/event.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>

namespace hookline {

/// Reads a run's events from a step on, and finds that step without reading what comes before it. It relies on steps
/// that rise from one START to the next, as a session's do.
///
/// It sees the run as it was when the reader was made. It passes over events of more than 4 KiB, giving only their
/// steps, and it takes damage for the end of a file. A file that cannot be read throws an io_error.
class run_tail {
 public:
  /// Lists the event files of a run's directory, which need not exist.
  explicit run_tail(const std::filesystem::path& directory);
  run_tail(run_tail&& other) noexcept;
  run_tail& operator=(run_tail&& other) noexcept;
  ~run_tail();

  /// Moves to this step or the first after it, in the last launch that began no later.
  void seek(std::int64_t step);

  /// The next event as stored, which lasts until the next call, or null at the end. A START further on may abandon it.
  [[nodiscard]] const event* next();

  /// Looks through all the rest for STARTs at this step or an earlier one. If there are any, it moves to just after the
  /// last, and returns true.
  bool skip_abandoned(std::int64_t step);

 private:
  class source;

  std::unique_ptr<source> source_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/run_tail.ipp>
#endif
