#pragma once

#include <hookline/hooks/detail/evaluation_run.hpp>
#include <hookline/hooks/detail/joint_evaluation.hpp>
#include <hookline/hooks/metrics.hpp>
#include <hookline/session/session.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/support/os/path.hpp>

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

namespace hookline {

/// The means of the model at one step.
template <class Means>
struct evaluation : Means {
  std::int64_t global_step = 0;
};

/// How much an evaluator reads, and who hears of it.
struct evaluator_options {
  count steps = no_step;   ///< The most batches in one evaluation.
  std::string name{};      ///< The run is `eval`, or `eval_<name>`.
  bool is_watched = true;  ///< If not, no hook hears of it: for a second evaluator that has the same keys.
};

/// Evaluates a model between steps. It logs the means, writes them to an `eval` run under the session's summary
/// directory, and reports them to the hooks that watch them. A run that finishes has its last step evaluated too.
/// Replicas each measure their own batches, and all get the metrics of them all.
///
/// `model` is the session's state or any part of it. Batches given as a variable are borrowed, and a temporary is kept.
template <class State, std::ranges::input_range Batches, measure_of<State, Batches> Measure>
class evaluator {
  using means = detail::means_of<Measure, State, Batches>;
  using list = detail::metric_list<means>;

 public:
  using reports = means::key_set;

  every_steps cadence;

  evaluator(every_steps when, State& model, Batches&& batches, Measure measure, const evaluator_options& options = {})
      : cadence{when},
        run_{detail::eval_run_name(options.name)},
        model_{&model},
        batches_(std::forward<Batches>(batches)),
        measure_{std::move(measure)},
        steps_{options.steps.at_least(1, "the number of batches to evaluate")},
        is_watched_{options.is_watched} {}

  void begin(auto& session) {
    const auto summaries = session.writer().directory();
    writer_ = &session.add_writer(event_file_writer{summaries.empty() ? summaries : summaries / detail::as_path(run_)});
    session.on_finish([this, &session] { between_runs(session); },
                      [this, &session] { return !detail::holds_on_any_replica(session, has_evaluated(session)); });
  }

  void after_create_session(session_control& session, coordinator& /*coord*/) noexcept {
    first_step_ = session.global_step();
    evaluated_step_ = no_step;
  }

  void between_runs(session_control& session) {
    const auto zone = session.trace("evaluation");
    detail::metric_sums sums{list::size};
    const auto values = together_.run(session, sums, [&](detail::function_ref<bool()> is_interrupted) {
      auto left = steps_;
      detail::add_batches(sums, *model_, batches_, measure_, [&] { return --left == 0 || is_interrupted(); });
    });
    if (!values) return;
    const auto found = list::from(*values, sums.examples(), sums.rules());
    const auto step = evaluated_step_ = session.global_step();
    latest_ = {found, step};
    if (step == first_step_) writer_->start_at(step);  // An earlier launch may have written this point.
    if (session.is_chief()) detail::write_and_log(*writer_, run_, found, step);
    if (is_watched_) session.report(found);
  }

  /// The last evaluation of this launch. Pass the hook by std::ref to read it.
  [[nodiscard]] const std::optional<evaluation<means>>& latest() const noexcept { return latest_; }

 private:
  /// Whether this launch or an earlier one has evaluated the global step on the cadence, or there has been no step.
  [[nodiscard]] bool has_evaluated(const session_control& session) const {
    const auto step = session.global_step();
    return step == evaluated_step_ ||
           (step == first_step_ && (!session.was_restored() || cadence.at_pace(session.pace()).includes(step)));
  }

  std::string run_;
  session_writer* writer_ = nullptr;
  const State* model_;
  Batches batches_;
  Measure measure_;
  std::int64_t steps_;
  bool is_watched_;
  detail::joint_evaluation together_;
  std::int64_t first_step_ = 0;
  std::int64_t evaluated_step_ = no_step;
  std::optional<evaluation<means>> latest_;
};

template <class State, class Batches, class Measure>
evaluator(every_steps, State&, Batches&&, Measure, const evaluator_options& = {}) -> evaluator<State, Batches, Measure>;

}  // namespace hookline
