#pragma once

#include <hookline/hooks/metrics.hpp>
#include <hookline/hooks/value_text.hpp>
#include <hookline/session/control.hpp>
#include <hookline/session/guarded_writer.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

/// The means of the model at one step.
template <class Means>
struct evaluation : Means {
  std::int64_t global_step = 0;
};

struct evaluator_options {
  count steps = no_step;   ///< The most batches in one evaluation.
  std::string name{};      ///< The run is `eval`, or `eval_<name>`.
  bool is_watched = true;  ///< If not, no hook hears of it: for a second evaluator that has the same keys.
};

namespace detail {

[[nodiscard]] inline std::string eval_run_name(std::string_view name) {
  if (name.find_first_of(std::string_view{"/\0", 2}) != std::string_view::npos) {
    fail("an evaluation's name is part of a directory's, and cannot be '{}'", name);
  }
  return name.empty() ? "eval" : fmt::format("eval_{}", name);
}

template <key_name... Names>
void write_and_log(auto& writer, std::string_view run, const metric_means<Names...>& means, std::int64_t step) {
  const auto always = always_record_summaries();
  (writer.scalar(Names.view(), means[key<Names>{}], step), ...);
  log_info("{} at step {}: {}", run, step, values_text<Names...>(means));
}

/// Keeps an evaluator's event files in step with the checkpoints, as the session does its own.
template <class IfUsed = void>
class eval_run {
 public:
  void begin(auto& session) { open_under(session.writer().directory(), session); }

  void after_create_session(session_control& session, coordinator& /*coord*/) const {
    writer_->start_at(session.global_step() + 1);
  }

  /// A resume does not repeat what came before its checkpoint, so that must be on disk first.
  void before_save(session_control& /*session*/) {
    if (std::exchange(is_unsynced_, false)) writer_->sync();
  }

 protected:
  explicit eval_run(std::string_view name) : name_{eval_run_name(name)} {}

  void write(const auto& means, std::int64_t step) {
    write_and_log(*writer_, name_, means, step);
    is_unsynced_ = true;
  }

 private:
  void open_under(const std::filesystem::path& summaries, session_control& session) {
    writer_ = std::make_shared<guarded_writer<event_file_writer>>(
        event_file_writer{summaries.empty() ? summaries : summaries / name_}, session);
    session.on_close([writer = writer_] { writer->close(); });
  }

  std::string name_;
  std::shared_ptr<guarded_writer<event_file_writer>> writer_;
  bool is_unsynced_ = false;
};

}  // namespace detail

/// Evaluates a model between steps. It logs the means, writes them to an `eval` run under the session's summary
/// directory, and reports them to the hooks that watch them.
///
/// `model` is the session's state or any part of it. Batches given as a variable are borrowed, and a temporary is kept.
template <class State, std::ranges::input_range Batches, measure_of<State, Batches> Measure>
class evaluator : public detail::eval_run<> {
  using means = detail::means_of<Measure, State, Batches>;

 public:
  using reports = means::key_set;

  every_steps cadence;

  evaluator(every_steps when, State& model, Batches&& batches, Measure measure, const evaluator_options& options = {})
      : eval_run<>{options.name},
        cadence{when},
        model_{&model},
        batches_(std::forward<Batches>(batches)),
        measure_{std::move(measure)},
        steps_{options.steps.at_least(1, "the number of batches to evaluate")},
        is_watched_{options.is_watched} {}

  void between_runs(session_control& session) {
    const auto zone = session.trace("evaluation");
    const auto found = hookline::evaluate(*model_, batches_, measure_, steps_);
    latest_ = {found, session.global_step()};
    if (session.is_chief()) write(found, session.global_step());
    if (is_watched_) session.report(found);
  }

  /// The last evaluation of this launch. Pass the hook by std::ref to read it.
  [[nodiscard]] const std::optional<evaluation<means>>& latest() const noexcept { return latest_; }

 private:
  const State* model_;
  Batches batches_;
  Measure measure_;
  std::int64_t steps_;
  bool is_watched_;
  std::optional<evaluation<means>> latest_;
};

template <class State, class Batches, class Measure>
evaluator(every_steps, State&, Batches&&, Measure, const evaluator_options& = {}) -> evaluator<State, Batches, Measure>;

}  // namespace hookline
