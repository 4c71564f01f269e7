#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace hookline {

/// Where an event_file_writer's bytes go. It is called by one thread at a time, and fails by throwing. After an
/// io_error or a std::system_error the writer tries again. After any other exception it gives up at once.
class HOOKLINE_PROCESS_WIDE event_sink {
 public:
  virtual ~event_sink() = default;

  /// Takes whole records. The first call, and the first after a failure or close(), begins a new event file.
  virtual void write(std::span<const std::byte> records) = 0;
  /// Makes what was written durable.
  virtual void sync() {}
  /// Ends the current event file.
  virtual void close() {}

  /// Is called after a failure, before anything else is tried. It returns how many of the current file's bytes stand,
  /// and the writer gives again the records that end later. The writer no longer has the first `settled` bytes. By
  /// default, all stands but a write that threw.
  [[nodiscard]] virtual std::optional<std::uint64_t> recover(std::uint64_t /*settled*/) { return std::nullopt; }

  /// Throws an hl::error if what earlier launches left cannot be continued. It must change nothing.
  virtual void check() const {}

  /// Whether an earlier or a live launch has written to the destination.
  [[nodiscard]] virtual bool is_used() const { return false; }
  /// A sink like this one for a run of its own, which has this name and lies in or beside this one. It may be null.
  [[nodiscard]] virtual std::shared_ptr<event_sink> aside(std::string_view /*name*/) const { return nullptr; }

  /// The run's directory, if there is one. Any thread may ask at any time.
  [[nodiscard]] virtual std::filesystem::path directory() const { return {}; }
  /// The directory or file that it writes, if any. Writers whose sinks have the same one share the first of those
  /// sinks.
  [[nodiscard]] virtual std::filesystem::path destination() const { return directory(); }
  /// Whether the run has earlier files, none of which is known to hold a START. Any thread may ask at any time.
  [[nodiscard]] virtual bool continues_unmarked_run() const { return false; }
};

}  // namespace hookline
