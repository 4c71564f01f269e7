#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/run_cursor.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace hookline::detail {

/// A run's scalars and rewinds, in the order stored.
class scalar_stream : public run_cursor {
 public:
  enum class item : std::uint8_t { none, point, rewind };

  using run_cursor::run_cursor;

  /// A rewind's step is in point().step.
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] item advance() {
    if (has_parsed_values_ || !take_short_scalar(point_)) [[unlikely]]
      return advance_by_parsing();
    return item::point;
  }

  [[nodiscard]] const scalar_point& point() const noexcept { return point_; }

 private:
  /// A tensor is a scalar by its metadata, which a writer may give only with the tag's first value.
  [[nodiscard]] std::optional<float> scalar_in(summary_value& value) {
    auto& plugin = value.metadata.plugin_name;
    if (value.tensor && plugin == scalars_plugin) tensor_tags_.insert(value.tag);
    if (value.tensor && plugin.empty() && tensor_tags_.contains(value.tag)) plugin = scalars_plugin;
    return scalar_of(value);
  }

  [[nodiscard]] item advance_by_parsing() {
    while (true) {
      while (next_value_ < event_.values.size()) {
        auto& value = event_.values[next_value_++];
        if (const auto number = scalar_in(value)) {
          point_.tag = value.tag;
          point_.step = event_.step;
          point_.value = *number;
          point_.wall_time = event_.wall_time;
          has_parsed_values_ = next_value_ < event_.values.size();
          return item::point;
        }
      }
      has_parsed_values_ = false;
      if (!parse_next([this](std::string_view payload) { event_ = parse_event(payload); })) return item::none;
      next_value_ = 0;
      if (event_.session && event_.session->status == session_status::start) {
        point_.step = event_.step;
        return item::rewind;
      }
    }
  }

  scalar_point point_;
  event event_;
  std::size_t next_value_ = 0;
  bool has_parsed_values_ = false;  // Whether some of event_ is still to be given.
  std::set<std::string> tensor_tags_;
};

}  // namespace hookline::detail
