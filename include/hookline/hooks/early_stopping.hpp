#pragma once

#include <hookline/hooks/detail/metric_watch.hpp>
#include <hookline/session/session.hpp>
#include <hookline/state/snapshot.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace hookline {

/// When early_stopping gives up, and what it puts back.
struct early_stopping_options {
  count patience = 3;                  ///< The run stops at this many evaluations in a row with no improvement.
  double min_delta = 0;                ///< An improvement is a gain of more than this on the last one.
  bool restore_best = true;            ///< Copies the best weights, and puts them back when the run ends.
  std::optional<state_ref> weights{};  ///< What is copied. By default, the session's whole state.
  count start_step = 0;  ///< Evaluations before this step may be the best, and do not count against the patience.
};

/// A metric's best value, and the step that had it.
struct best_evaluation {
  double value = 0;
  std::int64_t step = 0;
};

/// All of early_stopping that does not depend on the metric's key.
class basic_early_stopping : public detail::metric_watch {
 public:
  struct progress {
    detail::plateau plateau;
    std::optional<best_evaluation> best;
    snapshot weights;
  };

  progress state{};

  void begin(session_control& session);
  void on_error(session_control& /*session*/, const failure& /*what*/) noexcept { has_thrown_ = true; }
  void after_create_session(session_control& session, coordinator& coord);

  void end(session_control& session) const;

  /// The first of the best evaluations, in this launch or an earlier one. Nothing until the metric has been finite.
  [[nodiscard]] const std::optional<best_evaluation>& best() const noexcept { return state.best; }

  /// Whether its patience has run out, in this launch or an earlier one.
  [[nodiscard]] bool has_stopped() const noexcept { return state.plateau.evaluations >= patience_; }

 protected:
  basic_early_stopping(std::string_view metric, better direction, const early_stopping_options& options);

  void note(session_control& session, double value);

 private:
  [[nodiscard]] state_ref weights_in(const session_control& session) const;

  void stop_if_out_of_patience(session_control& session) const;

  std::int64_t patience_;
  double min_delta_;
  std::int64_t start_step_;
  bool restores_best_;
  bool has_thrown_ = false;
  std::optional<state_ref> weights_;
};

/// Stops the run when a metric has stopped improving. However the run ends, unless by an exception, the best weights
/// are put back after the final save: no checkpoint pairs them with a later step's optimizer.
template <key_name Metric>
class early_stopping : public basic_early_stopping {
 public:
  using watches = keys<Metric.text>;

  explicit early_stopping(better direction, const early_stopping_options& options = {})
      : basic_early_stopping{Metric.view(), direction, options} {}

  void after_evaluation(session_control& session, const auto& means) { note(session, means[key<Metric>{}]); }
};

template <>
struct state_traits<best_evaluation> {
  static void save(const best_evaluation& value, state_writer& writer);
  static void restore(best_evaluation& value, state_reader& reader);
};

template <>
struct state_traits<basic_early_stopping::progress> {
  static void save(const basic_early_stopping::progress& value, state_writer& writer);
  static void restore(basic_early_stopping::progress& value, state_reader& reader);
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/early_stopping.ipp>
#endif
