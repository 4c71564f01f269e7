#pragma once

#include <hookline/hooks/metric_watch.hpp>
#include <hookline/hooks/schedule.hpp>
#include <hookline/session/control.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace hookline {

struct plateau_options {
  double factor = 0.1;
  count patience = 2;    ///< The value is lowered at this many evaluations in a row with no improvement.
  double min_delta = 0;  ///< An improvement is a gain of more than this on the last one.
  count cooldown = 0;    ///< Evaluations after each lowering that do not count against the patience.
  double floor = 0;      ///< No lowering takes the value below this.
};

/// Feeds a number or a schedule under the key Name, and multiplies it by a factor each time that Metric stops
/// improving.
template <key_name Name, key_name Metric>
class reduce_on_plateau : public detail::metric_watch<Metric> {
 public:
  struct progress {
    BOOST_HANA_DEFINE_STRUCT(progress, (detail::plateau, plateau), (double, scale), (std::int64_t, cooldown_left));
  };

  progress state{{}, 1, 0};

  reduce_on_plateau(schedule values, better direction, const plateau_options& options = {})
      : detail::metric_watch<Metric>{fmt::format("reduce_on_plateau/{}", Name.view()), direction},
        values_{std::move(values)},
        factor_{options.factor},
        patience_{options.patience.at_least(1, "reduce_on_plateau's patience")},
        min_delta_{detail::finite_and_not_negative(options.min_delta, "reduce_on_plateau's min_delta")},
        cooldown_{options.cooldown.at_least(0, "reduce_on_plateau's cooldown")},
        floor_{detail::finite_and_not_negative(options.floor, "reduce_on_plateau's floor")} {
    if (!is_finite(factor_) || factor_ <= 0 || factor_ >= 1) {
      detail::fail("reduce_on_plateau's factor must be between 0 and 1, and is {}", factor_);
    }
  }

  [[nodiscard]] auto before_run(const auto& step) const { return feeds(key<Name>{} = value_at(step.number())); }

  void after_evaluation(session_control& session, const auto& means) {
    const auto step = session.global_step();
    state.plateau.note(this->value_in(means, step), this->direction_, min_delta_);
    if (state.cooldown_left > 0) {
      --state.cooldown_left;
      state.plateau.evaluations = 0;
    }
    if (state.plateau.evaluations < patience_) return;
    const double before = value_at(step + 1);
    state = {{state.plateau.level, 0}, state.scale * factor_, cooldown_};
    if (const double after = value_at(step + 1); after < before && session.is_chief()) {
      detail::log_info("{} has stopped improving at step {}: {} is now {:.6g}", Metric.view(), step, Name.view(),
                       after);
    }
  }

 private:
  /// A schedule that is itself below the floor, as in a warm-up, is left there.
  [[nodiscard]] double value_at(std::int64_t step) const noexcept {
    const double planned = values_(step);
    return std::max(planned * state.scale, std::min(planned, floor_));
  }

  schedule values_;
  double factor_;
  std::int64_t patience_;
  double min_delta_;
  std::int64_t cooldown_;
  double floor_;
};

}  // namespace hookline
