#pragma once

#include <hookline/summary/detail/run_cursor.hpp>
#include <hookline/summary/reader.hpp>

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace hookline {

class event_reader::source final : public detail::run_cursor {
 public:
  source(const std::filesystem::path& path, read_options options) : run_cursor{path, options} {
    of_point_.values = std::vector<summary_value>(1);
  }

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

 private:
  event event_;
  scalar_point point_;
  event of_point_;  // It only ever has one scalar, so it is filled in without allocating.
};

HOOKLINE_INLINE event_reader::event_reader(const std::filesystem::path& path, read_options options)
    : run_reader{std::make_unique<source>(path, options)} {}

HOOKLINE_INLINE const event* event_reader::next() { return cursor_as<source>().next(); }

HOOKLINE_INLINE event_reader::iterator event_reader::begin() { return iterator{*this}; }
HOOKLINE_INLINE event_reader::iterator event_reader::end() noexcept { return {}; }

HOOKLINE_INLINE event_reader read_events(const std::filesystem::path& path, read_options options) {
  return event_reader{path, options};
}

}  // namespace hookline
