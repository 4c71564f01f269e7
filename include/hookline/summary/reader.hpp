#pragma once

#include <hookline/summary/detail/reader_iterator.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/read_options.hpp>
#include <hookline/summary/run_reader.hpp>
#include <hookline/summary/scalar_follower.hpp>
#include <hookline/summary/scalar_reader.hpp>

#include <filesystem>

namespace hookline {

/// Streams every event as it is stored, those of abandoned steps included.
class event_reader : public run_reader {
 public:
  using iterator = detail::reader_iterator<event_reader, event>;

  /// Takes one event file or one run's directory. Throws an io_error if there is no such path.
  explicit event_reader(const std::filesystem::path& path, read_options options = {});

  /// The next event, which lasts until the next call. After a null, a later call gives what has been written since.
  [[nodiscard]] const event* next();

  /// Iterates from the reader's place. Unlike next(), an iterator throws at damage.
  [[nodiscard]] iterator begin();
  [[nodiscard]] static iterator end() noexcept;

 private:
  class source;
};

/// Reads the events of one file, or of one run's directory.
[[nodiscard]] event_reader read_events(const std::filesystem::path& path, read_options options = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/reader.ipp>
#endif
