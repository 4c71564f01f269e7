#pragma once

#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/run_cursor.hpp>
#include <hookline/summary/scalar_record.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// A run's scalars and rewinds, in the order stored.
class scalar_stream : public run_cursor {
 public:
  enum class item : std::uint8_t { none, point, rewind };

  using run_cursor::run_cursor;

 protected:
  /// A rewind's step is in point().step.
  template <class IfUsed = void>
  [[nodiscard, gnu::always_inline]] item advance() {
    if (has_parsed_values_ || !take_short_scalar(point_)) [[unlikely]]
      return advance_by_parsing();
    return item::point;
  }

  [[nodiscard]] const scalar_point& point() const noexcept { return point_; }

 private:
  /// A tensor is a scalar by its metadata, which a writer may give only with the tag's first value.
  template <class IfUsed = void>
  [[nodiscard]] std::optional<float> scalar_in(summary_value& value) {
    auto& plugin = value.metadata.plugin_name;
    if (value.tensor && plugin == scalars_plugin) tensor_tags_.insert(value.tag);
    if (value.tensor && plugin.empty() && tensor_tags_.contains(value.tag)) plugin = scalars_plugin;
    return scalar_of(value);
  }

  template <class IfUsed = void>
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

/// Finds the steps of a run's START records, passing quickly over the rest.
class rewind_finder : public run_cursor {
 public:
  explicit rewind_finder(const std::filesystem::path& path) : run_cursor{path, {.skip_damage = true}} {}

  template <class IfUsed = void>
  [[nodiscard]] std::vector<std::int64_t> find_all() {
    std::vector<std::int64_t> steps;
    const auto examine = [&steps](std::string_view payload) {
      if (const auto step = start_step_of(payload)) steps.push_back(*step);
    };
    while (parse_next(examine)) records().consume(leading_summaries(records().unread()));
    return steps;
  }
};

}  // namespace detail

/// Streams scalars in the order written, in both the plain and the tensor form.
class scalar_reader : public detail::scalar_stream {
 public:
  using iterator = detail::reader_iterator<scalar_reader, scalar_point>;

  template <class IfUsed = void>
  explicit scalar_reader(const std::filesystem::path& path, read_options options = {}) : scalar_stream{path, options} {
    if (!is_run()) return;
    limits_ = detail::rewind_finder{path}.find_all();
    std::reverse(limits_.begin(), limits_.end());
    for (std::size_t i = 1; i < limits_.size(); ++i) limits_[i] = std::min(limits_[i], limits_[i - 1]);
  }

  /// The next point, which lasts until the next call. After a null, a later call gives what has been written since.
  template <class IfUsed = void>
  [[nodiscard, gnu::always_inline]] const scalar_point* next() {
    while (true) {
      switch (advance()) {
        case item::none: return nullptr;
        case item::rewind:
          if (!limits_.empty()) limits_.pop_back();
          break;
        case item::point:
          if (limits_.empty() || point().step < limits_.back()) return &point();
      }
    }
  }

  template <class IfUsed = void>
  [[nodiscard]] iterator begin() {
    return iterator{*this};
  }
  [[nodiscard]] static iterator end() noexcept { return {}; }

 private:
  /// For each rewind still to come, the last first: the lowest step that it or a later one goes back to.
  std::vector<std::int64_t> limits_;
};

/// The scalars of one file as they are stored, or of one run's directory without the steps that a resume abandoned.
[[nodiscard]] inline scalar_reader read_scalars(const std::filesystem::path& path, read_options options = {}) {
  return scalar_reader{path, options};
}

/// Follows a run that is still growing.
class scalar_follower : public detail::scalar_stream {
 public:
  explicit scalar_follower(const std::filesystem::path& path, read_options options = {})
      : scalar_stream{path, options} {}

  /// Reports what is new since the last call, and throws at damage. `on_rewind(step)` says that the points given so far
  /// for that step and later ones are abandoned.
  void poll(std::invocable<const scalar_point&> auto&& on_point, std::invocable<std::int64_t> auto&& on_rewind) {
    for (auto found = advance(); found != item::none; found = advance()) {
      if (found == item::point) {
        highest_ = std::max(highest_, point().step);
        on_point(point());
      } else if (point().step <= highest_) {
        highest_ = std::max(point().step, lowest + 1) - 1;
        on_rewind(point().step);
      }
    }
    check();
  }

 private:
  static constexpr auto lowest = std::numeric_limits<std::int64_t>::min();

  std::int64_t highest_ = lowest;
};

}  // namespace hookline
