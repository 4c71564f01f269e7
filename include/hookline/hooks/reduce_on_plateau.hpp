#pragma once

#include <hookline/hooks/detail/metric_watch.hpp>
#include <hookline/hooks/schedule.hpp>
#include <hookline/session/session.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

namespace hookline {

/// When reduce_on_plateau lowers its value, and by how much.
struct plateau_options {
  double factor = 0.1;   ///< What each lowering multiplies the value by.
  count patience = 2;    ///< The value is lowered at this many evaluations in a row with no improvement.
  double min_delta = 0;  ///< An improvement is a gain of more than this on the last one.
  count cooldown = 0;    ///< Evaluations after each lowering that do not count against the patience.
  double floor = 0;      ///< No lowering takes the value below this.
};

/// All of reduce_on_plateau that does not depend on the keys.
class basic_reduce_on_plateau : public detail::metric_watch {
 public:
  struct progress {
    detail::plateau plateau{};
    double scale = 1;
    std::int64_t cooldown_left = 0;
  };

  progress state;

  void after_create_session(session_control& session, coordinator& coord);

 protected:
  basic_reduce_on_plateau(std::string_view name, std::string_view metric, schedule values, better direction,
                          const plateau_options& options);

  void note(session_control& session, double value);

  /// A schedule that is itself below the floor, as in a warm-up, is left there.
  [[nodiscard]] double value_at(std::int64_t step) const noexcept;

 private:
  std::string_view name_;
  schedule values_;
  double factor_;
  std::int64_t patience_;
  double min_delta_;
  std::int64_t cooldown_;
  double floor_;
};

/// Feeds a number or a schedule under the key Name, and multiplies it by a factor each time that Metric stops
/// improving. Evaluations during a warm-up do not count.
template <key_name Name, key_name Metric>
class reduce_on_plateau : public basic_reduce_on_plateau {
 public:
  using watches = keys<Metric.text>;

  reduce_on_plateau(schedule values, better direction, const plateau_options& options = {})
      : basic_reduce_on_plateau{Name.view(), Metric.view(), std::move(values), direction, options} {}

  [[nodiscard]] auto before_run(const auto& step) const { return feeds(key<Name>{} = value_at(step.number())); }

  void after_evaluation(session_control& session, const auto& means) { note(session, means[key<Metric>{}]); }
};

template <>
struct state_traits<basic_reduce_on_plateau::progress> {
  static void save(const basic_reduce_on_plateau::progress& value, state_writer& writer);
  static void restore(basic_reduce_on_plateau::progress& value, state_reader& reader);
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/reduce_on_plateau.ipp>
#endif
