#pragma once

#include <hookline/hooks/reduce_on_plateau.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

namespace hookline {

HOOKLINE_INLINE basic_reduce_on_plateau::basic_reduce_on_plateau(std::string_view name, std::string_view metric,
                                                                 schedule values, better direction,
                                                                 const plateau_options& options)
    : metric_watch{fmt::format("reduce_on_plateau/{}", name), metric, direction},
      name_{name},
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

HOOKLINE_INLINE void basic_reduce_on_plateau::after_create_session(session_control& session, coordinator& coord) {
  metric_watch::after_create_session(session, coord);
  if (is_from_another_run(session)) state.plateau = {};
}

HOOKLINE_INLINE void basic_reduce_on_plateau::note(session_control& session, double value) {
  const auto step = session.global_step();
  note_report_at(step);
  if (values_.is_warming_up(step) || session.is_finishing()) return;
  state.plateau.note(value, direction_, min_delta_);
  if (state.cooldown_left > 0) {
    --state.cooldown_left;
    state.plateau.evaluations = 0;
  }
  if (state.plateau.evaluations < patience_) return;
  const double before = value_at(step + 1);
  state = {{state.plateau.level, 0}, state.scale * factor_, cooldown_};
  if (const double after = value_at(step + 1); after < before && session.is_chief()) {
    detail::log_info("{} has stopped improving at step {}: {} is now {:.6g}", metric_, step, name_, after);
  }
}

HOOKLINE_INLINE double basic_reduce_on_plateau::value_at(std::int64_t step) const noexcept {
  const double planned = values_(step);
  return std::max(planned * state.scale, std::min(planned, floor_));
}

HOOKLINE_INLINE void state_traits<basic_reduce_on_plateau::progress>::save(
    const basic_reduce_on_plateau::progress& value, state_writer& writer) {
  writer.write("plateau", value.plateau);
  writer.write("scale", value.scale);
  writer.write("cooldown_left", value.cooldown_left);
}

HOOKLINE_INLINE void state_traits<basic_reduce_on_plateau::progress>::restore(basic_reduce_on_plateau::progress& value,
                                                                              state_reader& reader) {
  reader.read("plateau", value.plateau);
  reader.read("scale", value.scale);
  reader.read("cooldown_left", value.cooldown_left);
}

}  // namespace hookline
