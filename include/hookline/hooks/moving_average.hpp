#pragma once

#include <hookline/session/session.hpp>
#include <hookline/state/lerp.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace hookline {

/// How a moving_average is kept.
struct average_options {
  double decay = 0.999;                       ///< The share of the average that each update keeps.
  every_steps every{1};                       ///< When the average is updated.
  std::string state_name = "moving_average";  ///< A second average in one session needs its own.
};

namespace detail {

void check_decay(double decay);

/// Where the host can see an entry's memory, checks that it is saved and that it is not the weights' own.
void check_average(state_ref average, state_ref weights, state_ref saved);

}  // namespace detail

/// Keeps `average`, a member of the session's state, as an exponential moving average of `weights`. The first update is
/// a copy, and the first 1 / (1 - decay) make a plain mean, so the average owes nothing to its initial value.
///
/// A type that has its own way to update in place, such as a device's tensor, says so in its tensor_traits or its
/// state_traits: `static void lerp(T& average, const T& value, double weight)`. Without it, a device's tensor makes a
/// round trip through the host.
///
/// The average may have wider floats than the weights, if the two have the same names and shapes.
template <state Average, state Weights = Average>
class moving_average {
 public:
  std::int64_t state = 0;  ///< The updates so far.
  std::string state_name;

  /// Both states must outlive the hook. It throws unless the decay is from 0 to 1.
  moving_average(Average& average, const Weights& weights, const average_options& options = {})
      : state_name{options.state_name},
        average_{&average},
        weights_{&weights},
        least_weight_{1 - options.decay},
        every_{options.every} {
    detail::check_decay(options.decay);
  }
  moving_average(Average& average, const Weights&& weights, const average_options& options = {}) = delete;

  /// Lets a relaunch add the average to the state together with this hook.
  void begin(session_control& session) const { session.fills(*average_); }

  /// Until the first update, an evaluation of the average sees the weights.
  void after_create_session(session_control& session, coordinator& /*coord*/) {
    if (state == 0) copy_weights();
    detail::check_average(*average_, *weights_, session.saved_state());
    next_step_ = every_.first_after(session.global_step());
  }

  /// It has no cadence, so that an update comes before any evaluation, and does not take the loop off its quiet path.
  [[HOOKLINE_ALWAYS_INLINE]] void after_run(auto& step, const auto& /*values*/) {
    if (step.number() >= next_step_) update(step.number());
  }

 private:
  void copy_weights() const { state_lerp::copy(*average_, *weights_); }

  [[HOOKLINE_NOINLINE]] void update(std::int64_t step) {
    next_step_ = every_.period() == 1 ? 0 : every_.first_after(step);
    if (++state == 1) return copy_weights();
    lerp_(*average_, *weights_, std::max(least_weight_, 1 / static_cast<double>(state)));
  }

  Average* average_;
  const Weights* weights_;
  double least_weight_;
  every_steps every_;
  std::int64_t next_step_ = 0;
  state_lerp lerp_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/moving_average.ipp>
#endif
