#pragma once

#include <hookline/hooks/early_stopping.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <string_view>

namespace hookline {

HOOKLINE_INLINE void basic_early_stopping::after_create_session(session_control& session, coordinator& coord) {
  metric_watch::after_create_session(session, coord);
  has_thrown_ = false;
  if (is_from_another_run(session)) state = {};
  stop_if_out_of_patience(session);
}

HOOKLINE_INLINE void basic_early_stopping::end(session_control& session) const {
  if (!restores_best_ || state.weights.empty()) return;
  state.weights.restore_into(weights_in(session));
  session.announce_weights(state.best->step);
  if (!session.is_chief()) return;
  detail::log_info("restored the weights of step {}, where {} = {:.6g}", state.best->step, metric_, state.best->value);
}

HOOKLINE_INLINE basic_early_stopping::basic_early_stopping(std::string_view metric, better direction,
                                                           const early_stopping_options& options)
    : metric_watch{"early_stopping", metric, direction},
      patience_{options.patience.at_least(1, "early_stopping's patience")},
      min_delta_{detail::finite_and_not_negative(options.min_delta, "early_stopping's min_delta")},
      start_step_{options.start_step.at_least(0, "early_stopping's start_step")},
      restores_best_{options.restore_best},
      weights_{options.weights} {
  if (weights_) state_arguments += fmt::format(" and weights of {} entries", entries_of(*weights_).size());
}

HOOKLINE_INLINE void basic_early_stopping::begin(session_control& session) {
  has_thrown_ = true;
  // No `end` runs after a hook has failed the run, and that is when the best weights are wanted most.
  session.on_close([this, &session] {
    if (!has_thrown_ && !is_sound(session.reason())) end(session);
  });
}

HOOKLINE_INLINE void basic_early_stopping::note(session_control& session, double value) {
  note_report_at(session.global_step());
  const bool counts = session.global_step() >= start_step_ && !session.is_finishing();
  if (counts) state.plateau.note(value, direction_, min_delta_);
  if (is_finite(value) && (!state.best || detail::beats(direction_, value, state.best->value))) {
    state.best = {value, session.global_step()};
    state.weights.assign(restores_best_ ? weights_in(session) : state_ref{});
  }
  if (counts) stop_if_out_of_patience(session);
}

HOOKLINE_INLINE state_ref basic_early_stopping::weights_in(const session_control& session) const {
  return weights_.value_or(session.saved_state().front().state);
}

HOOKLINE_INLINE void basic_early_stopping::stop_if_out_of_patience(session_control& session) const {
  if (!has_stopped()) return;
  session.request_stop();
  if (!session.is_chief()) return;
  if (!state.best) detail::log_warning("{} has not been finite in any evaluation", metric_);
  const auto margin = min_delta_ > 0 ? fmt::format(" by more than {}", min_delta_) : "";
  detail::log_info("stopping early at step {}: {} has not improved{} in {} evaluations", session.global_step(), metric_,
                   margin, state.plateau.evaluations);
}

HOOKLINE_INLINE void state_traits<best_evaluation>::save(const best_evaluation& value, state_writer& writer) {
  writer.write("value", value.value);
  writer.write("step", value.step);
}

HOOKLINE_INLINE void state_traits<best_evaluation>::restore(best_evaluation& value, state_reader& reader) {
  reader.read("value", value.value);
  reader.read("step", value.step);
}

HOOKLINE_INLINE void state_traits<basic_early_stopping::progress>::save(const basic_early_stopping::progress& value,
                                                                        state_writer& writer) {
  writer.write("plateau", value.plateau);
  writer.write("best", value.best);
  writer.write("weights", value.weights);
}

HOOKLINE_INLINE void state_traits<basic_early_stopping::progress>::restore(basic_early_stopping::progress& value,
                                                                           state_reader& reader) {
  reader.read("plateau", value.plateau);
  reader.read("best", value.best);
  reader.read("weights", value.weights);
}

}  // namespace hookline
