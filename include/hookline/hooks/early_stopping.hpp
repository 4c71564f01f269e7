#pragma once

#include <hookline/hooks/metric_watch.hpp>
#include <hookline/session/control.hpp>
#include <hookline/support/log.hpp>
#include <hookline/state/snapshot.hpp>

#include <cstdint>
#include <optional>

namespace hookline {

struct early_stopping_options {
  count patience = 3;                  ///< The run stops at this many evaluations in a row with no improvement.
  double min_delta = 0;                ///< An improvement is a gain of more than this on the last one.
  bool restore_best = true;            ///< Copies the best weights, and puts them back when the run ends.
  std::optional<state_ref> weights{};  ///< What is copied. By default, the session's whole state.
};

struct best_evaluation {
  BOOST_HANA_DEFINE_STRUCT(best_evaluation, (double, value), (std::int64_t, step));
};

/// Stops the run when a metric has stopped improving. However the run ends, unless by an exception, the best weights
/// are put back after the final save: no checkpoint pairs them with a later step's optimizer.
template <key_name Metric>
class early_stopping : public detail::metric_watch<Metric> {
 public:
  struct progress {
    BOOST_HANA_DEFINE_STRUCT(progress, (detail::plateau, plateau), (std::optional<best_evaluation>, best),
                             (snapshot, weights));
  };

  progress state{};

  explicit early_stopping(better direction, const early_stopping_options& options = {})
      : detail::metric_watch<Metric>{"early_stopping", direction},
        patience_{options.patience.at_least(1, "early_stopping's patience")},
        min_delta_{detail::finite_and_not_negative(options.min_delta, "early_stopping's min_delta")},
        restores_best_{options.restore_best},
        weights_{options.weights} {}

  void after_create_session(session_control& session, coordinator& coord) {
    detail::metric_watch<Metric>::after_create_session(session, coord);
    stop_if_out_of_patience(session);
  }

  void after_evaluation(auto& session, const auto& means) {
    const double value = this->value_in(means, session.global_step());
    state.plateau.note(value, this->direction_, min_delta_);
    if (is_finite(value) && (!state.best || detail::beats(this->direction_, value, state.best->value))) {
      state.best = {value, session.global_step()};
      state.weights.assign(restores_best_ ? weights_in(session) : state_ref{});
    }
    stop_if_out_of_patience(session);
  }

  void end(auto& session) const {
    if (!restores_best_ || state.weights.empty()) return;
    state.weights.restore_into(weights_in(session));
    if (!session.is_chief()) return;
    detail::log_info("restored the weights of step {}, where {} = {:.6g}", state.best->step, Metric.view(),
                     state.best->value);
  }

  /// The first of the best evaluations, in this launch or an earlier one. Nothing until the metric has been finite.
  [[nodiscard]] const std::optional<best_evaluation>& best() const noexcept { return state.best; }
  [[nodiscard]] bool has_stopped() const noexcept { return state.plateau.evaluations >= patience_; }

 private:
  [[nodiscard]] state_ref weights_in(auto& session) const { return weights_ ? *weights_ : state_ref{session.state()}; }

  void stop_if_out_of_patience(session_control& session) const {
    if (!has_stopped()) return;
    session.request_stop();
    if (!session.is_chief()) return;
    const auto margin = min_delta_ > 0 ? fmt::format(" by more than {}", min_delta_) : "";
    detail::log_info("stopping early at step {}: {} has not improved{} in {} evaluations", session.global_step(),
                     Metric.view(), margin, state.plateau.evaluations);
  }

  std::int64_t patience_;
  double min_delta_;
  bool restores_best_;
  std::optional<state_ref> weights_;
};

}  // namespace hookline
