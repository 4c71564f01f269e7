#pragma once

// What the hooks that watch a metric share.

#include <hookline/session/control.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/tensor/scan.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

/// Which way a metric improves.
enum class better : std::uint8_t { lower, higher };

namespace detail {

[[nodiscard]] inline bool beats(better direction, double value, double rival, double margin = 0) noexcept {
  return direction == better::higher ? value - rival > margin : rival - value > margin;
}

[[nodiscard]] inline double finite_and_not_negative(double value, std::string_view what) {
  if (!is_finite(value) || value < 0) fail("{} must be finite and not negative, and is {}", what, value);
  return value;
}

/// How long a metric has gone without improving.
struct plateau {
  BOOST_HANA_DEFINE_STRUCT(plateau, (std::optional<double>, level), (std::int64_t, evaluations));

  /// A value that is not finite never improves.
  void note(double value, better direction, double min_delta) noexcept {
    const bool improves = is_finite(value) && (!level || beats(direction, value, *level, min_delta));
    if (improves) level = value;
    evaluations = improves ? 0 : evaluations + 1;
  }
};

/// The base of a hook that watches one metric. Its state is named after the metric, so a hook that is pointed at
/// another starts fresh.
template <key_name Metric>
class metric_watch {
 public:
  using watches = keys<Metric>;

  std::string state_name;

  void after_create_session(session_control& /*session*/, coordinator& /*coord*/) noexcept { last_step_ = no_step; }

 protected:
  metric_watch(std::string_view hook, better direction)
      : state_name{fmt::format("{}/{}", hook, Metric.view())}, direction_{direction} {}

  /// Refuses to follow two evaluations as if they were one.
  [[nodiscard]] double value_in(const auto& means, std::int64_t step) {
    if (std::exchange(last_step_, step) == step) {
      fail("'{}' was reported twice at step {}; give each evaluator its own keys, or set is_watched to false on one",
           Metric.view(), step);
    }
    return means[key<Metric>{}];
  }

  better direction_;

 private:
  std::int64_t last_step_ = no_step;
};

}  // namespace detail
}  // namespace hookline
