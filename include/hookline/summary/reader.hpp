#pragma once

#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/run_cursor.hpp>
#include <hookline/summary/scalar_reader.hpp>

#include <filesystem>
#include <string_view>
#include <vector>

namespace hookline {

/// Streams every event as it is stored, those of abandoned steps included.
class event_reader : public detail::run_cursor {
 public:
  using iterator = detail::reader_iterator<event_reader, event>;

  explicit event_reader(const std::filesystem::path& path, read_options options = {}) : run_cursor{path, options} {
    of_point_.values = std::vector<summary_value>(1);
  }

  /// The next event, which lasts until the next call. After a null, a later call gives what has been written since.
  template <class IfUsed = void>
  [[nodiscard]] const event* next() {
    if (!take_short_scalar(point_)) {
      return parse_next([this](std::string_view payload) { event_ = parse_event(payload); }) ? &event_ : nullptr;
    }
    of_point_.wall_time = point_.wall_time;
    of_point_.step = point_.step;
    of_point_.values[0].tag = point_.tag;
    of_point_.values[0].scalar = point_.value;
    return &of_point_;
  }

  template <class IfUsed = void>
  [[nodiscard]] iterator begin() {
    return iterator{*this};
  }
  [[nodiscard]] static iterator end() noexcept { return {}; }

 private:
  event event_;
  scalar_point point_;
  event of_point_;  // It only ever has one scalar, so it is filled in without allocating.
};

/// The events of one file, or of one run's directory.
[[nodiscard]] inline event_reader read_events(const std::filesystem::path& path, read_options options = {}) {
  return event_reader{path, options};
}

}  // namespace hookline
