#pragma once

// What the hooks that watch a metric share.

#include <hookline/hooks/better.hpp>
#include <hookline/session/session.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hookline {
namespace detail {

/// Whether a value is better than its rival by more than the margin.
[[nodiscard]] bool beats(better direction, double value, double rival, double margin = 0) noexcept;

[[nodiscard]] double finite_and_not_negative(double value, std::string_view what);

/// How long a metric has gone without improving.
struct plateau {
  std::optional<double> level{};  ///< The value of the last improvement.
  std::int64_t evaluations = 0;   ///< Since then.

  /// A value that is not finite never improves.
  void note(double value, better direction, double min_delta) noexcept;
};

/// The base of a hook that watches one metric. Its state is named after the metric, so a hook that is pointed at
/// another starts fresh.
class metric_watch {
 public:
  std::string state_name;
  std::string state_arguments;

  void after_create_session(session_control& /*session*/, coordinator& /*coord*/) noexcept { last_step_ = no_step; }

 protected:
  /// `metric` must outlive it, as a key's name does.
  metric_watch(std::string_view hook, std::string_view metric, better direction);

  /// Whether the state is another run's, whose values were perhaps measured on other data. If so, it says so.
  [[nodiscard]] bool is_from_another_run(const session_control& session) const;

  /// Refuses to follow two evaluations as if they were one.
  void note_report_at(std::int64_t step);

  std::string_view metric_;
  better direction_;

 private:
  std::int64_t last_step_ = no_step;
};

}  // namespace detail

template <>
struct state_traits<detail::plateau> {
  static void save(const detail::plateau& value, state_writer& writer);
  static void restore(detail::plateau& value, state_reader& reader);
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/metric_watch.ipp>
#endif
