#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <filesystem>
#include <span>

namespace hookline {

/// Where an event_file_writer's bytes go. It is called by one thread at a time, and fails by throwing.
class HOOKLINE_PROCESS_WIDE event_sink {
 public:
  virtual ~event_sink() = default;

  /// Takes whole records. The first call, and the first after a failure or close(), begins a new event file.
  virtual void write(std::span<const std::byte> records) = 0;
  /// Makes what was written durable.
  virtual void sync() {}
  /// Ends the current event file.
  virtual void close() {}

  /// The run's directory, if there is one. Any thread may ask at any time.
  [[nodiscard]] virtual std::filesystem::path directory() const { return {}; }
  /// The directory or file that it writes, if any. Writers whose sinks have the same one share the first of those
  /// sinks.
  [[nodiscard]] virtual std::filesystem::path destination() const { return directory(); }
  /// Whether the run has earlier files, none of which is known to hold a START. Any thread may ask at any time.
  [[nodiscard]] virtual bool continues_unmarked_run() const { return false; }
};

}  // namespace hookline
