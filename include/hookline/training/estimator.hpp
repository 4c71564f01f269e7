#pragma once

#include <hookline/hooks/evaluator.hpp>
#include <hookline/hooks/log_values.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/support/detail/temporary_directory.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/training/detail/estimator_hooks.hpp>
#include <hookline/training/detail/model_directory.hpp>
#include <hookline/training/detail/predictions.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

/// What an estimator runs. All but `make` are needed only by the calls that use them, and all are const.
///
///     State make();                                 a fresh model
///     auto train(State&, auto& step, batch);        returns nothing, the loss, or step.outputs(...)
///     auto evaluate(const State&, batch);           returns metrics(...)
///     auto predict(const State&, batch);            returns an element or a row for each example
///     std::tuple<Hooks...> hooks(State&);           optional: hooks for each call of train
template <class Spec>
concept model_spec = requires(const Spec& spec) {
  { spec.make() } -> state;
};

/// What `estimator::evaluate` reads, and where it writes.
struct evaluate_options {
  count steps = no_step;               ///< The most batches to evaluate.
  std::string name{};                  ///< The run is `eval`, or `eval_<name>`.
  std::filesystem::path checkpoint{};  ///< By default, the weights that training ended with.
};

/// Which weights `estimator::predict` uses.
struct predict_options {
  std::filesystem::path checkpoint{};  ///< By default, the weights that training ended with.
};

/// How `train_and_evaluate` ended.
template <class Means>
struct evaluated_run : run_result {
  std::optional<evaluation<Means>> last_evaluation;  ///< Of the last step, on the chief, if the run finished.
};

namespace detail {

struct hooks_name {
  int hooks;
};
template <class Spec>
struct hooks_probe : Spec, hooks_name {};

/// Whether a spec has a member `hooks`, whatever its signature. Unless the spec is final, a private one is found too.
template <class Spec, class State>
[[nodiscard]] consteval bool declares_hooks() {
  if constexpr (std::is_final_v<Spec>) {
    return requires { &Spec::hooks; } || requires(Spec& spec, State& model) { spec.hooks(model); };
  } else {
    return !requires { &hooks_probe<Spec>::hooks; };
  }
}

}  // namespace detail

/// Trains, evaluates and predicts over a model directory. Each call makes the model anew and restores it from there.
template <model_spec Spec>
class estimator {
 public:
  using state_type = decltype(std::declval<const Spec&>().make());

  /// With no model_dir it uses a temporary one, which goes when the estimator does.
  explicit estimator(Spec spec, const std::filesystem::path& model_dir = {}, training_options config = {})
      : spec_{std::make_shared<const Spec>(std::move(spec))}, config_{std::move(config)} {
    if (!config_.checkpoint_dir.empty())
      detail::fail("an estimator saves to its model_dir: leave checkpoint_dir empty");
    if (config_.save_checkpoint.is_never()) {
      detail::fail("an estimator keeps its model in checkpoints, so save_checkpoint cannot be never");
    }
    if (model_dir.empty()) {
      temporary_ = std::make_shared<detail::temporary_directory>();
      detail::log_warning("there is no model_dir, so the model goes when the estimator does");
    }
    config_.checkpoint_dir = temporary_ ? temporary_->path() : model_dir;
  }

  /// Where the checkpoints and the summaries are.
  [[nodiscard]] const std::filesystem::path& model_dir() const noexcept { return config_.checkpoint_dir; }

  /// Trains from the newest checkpoint, and from the batch that it had got to.
  template <std::ranges::input_range Batches, class... Hooks>
  run_result train(Batches&& batches, const train_limit& limit = {}, Hooks... hooks) const {
    auto model = spec_->make();
    return train_model(model, batches, limit, std::move(hooks)...);
  }

  /// Writes the means to the `eval` run, at the step of the weights. With no checkpoint or no data it throws.
  template <std::ranges::input_range Batches>
  auto evaluate(Batches&& batches, const evaluate_options& options = {}) const {
    auto run = detail::eval_run_name(options.name);
    auto model = spec_->make();
    const auto source = detail::load_model(model, model_dir(), options.checkpoint);
    // A step that goes backwards would cut the later points out of the curve.
    if (source.is_earlier && options.name.empty()) run = detail::eval_run_name("best");
    return evaluate_model(model, batches, options.steps, source, run);
  }

  /// Trains with an evaluator on this cadence, whose metrics the hooks may watch, and evaluates the last step too.
  template <std::ranges::input_range Batches, std::ranges::input_range HeldOut, class... Hooks>
  auto train_and_evaluate(Batches&& batches, HeldOut&& held_out, every_steps when, const train_limit& limit = {},
                          Hooks... hooks) const {
    auto model = spec_->make();
    evaluator on_cadence{when, model, held_out, measure()};
    evaluated_run<detail::means_of<decltype(measure()), state_type, HeldOut>> run{
        train_model(model, batches, limit, std::ref(on_cadence), std::move(hooks)...), {}};
    if (!run.finished() || !config_.is_chief) return run;
    run.last_evaluation = on_cadence.latest();
    if (!run.last_evaluation) {
      const auto source = detail::load_newest(model, model_dir());
      run.last_evaluation = evaluate_model(model, held_out, no_step, source, detail::eval_run_name({}));
    }
    return run;
  }

  /// A range with one prediction for each example. It restores the model now, and reads each batch when it is needed.
  template <std::ranges::input_range Batches>
  [[nodiscard]] auto predict(Batches&& batches, const predict_options& options = {}) const {
    return predict_as(std::forward<Batches>(batches), options,
                      [](const auto& made) { return detail::examples_in(made); });
  }

  /// The same, with one prediction for each batch.
  template <std::ranges::input_range Batches>
  [[nodiscard]] auto predict_batches(Batches&& batches, const predict_options& options = {}) const {
    return predict_as(std::forward<Batches>(batches), options, []<class Made>(Made made) {
      std::vector<Made> whole;
      whole.push_back(std::move(made));
      return whole;
    });
  }

 private:
  template <class Batches, class... Hooks>
  run_result train_model(state_type& model, Batches& batches, const train_limit& limit, Hooks... hooks) const {
    const detail::stop_at_limit stop{limit};
    if (const auto saved = latest_step(model_dir()); saved && stop.is_reached_by(*saved)) {
      if (auto result = detail::stored_result(model_dir(), *saved)) return *result;
    }
    const auto train_with = [&](auto... own_hooks) {
      auto session = monitored_training_session(
          model, config_, std::move(hooks)..., stop, detail::if_there_is_a_loss<nan_guard<"loss">>{},
          detail::if_there_is_a_loss<log_values<"loss">>{log_values<"loss">{config_.log_step_count}},
          std::move(own_hooks)...);
      auto result = session.train(
          batches, [&model, &spec = *spec_](auto& step, auto& batch) { return spec.train(model, step, batch); });
      if (config_.is_chief) detail::store_final_weights(model, model_dir(), result);
      return result;
    };
    if constexpr (requires { spec_->hooks(model); }) {
      return std::apply(train_with, spec_->hooks(model));
    } else {
      static_assert(
          !detail::declares_hooks<Spec, state_type>(),
          "hookline: this spec's hooks would never be called; declare it public, as `auto hooks(State&) const`");
      return train_with();
    }
  }

  auto evaluate_model(const state_type& model, auto& batches, count steps, const detail::model_source& source,
                      const std::string& run) const {
    const auto means = hookline::evaluate(model, batches, measure(), steps);
    event_file_writer writer{config_.summary_directory() / detail::as_path(run)};
    if (!source.was_named) writer.start_at(source.step);  // Replaces an earlier evaluation of this step.
    detail::write_and_log(writer, run, means, source.step);
    writer.text("checkpoint_path", detail::path_text(source.path), source.step);
    writer.close();
    return evaluation<std::remove_const_t<decltype(means)>>{means, source.step};
  }

  [[nodiscard]] auto measure() const {
    return [spec = spec_.get()](const state_type& model, auto& batch) { return spec->evaluate(model, batch); };
  }

  template <class Batches>
  [[nodiscard]] auto predict_as(Batches&& batches, const predict_options& options, auto split) const {
    std::unique_ptr<state_type> model{new state_type(spec_->make())};  // Made in place, since it may not be movable.
    detail::load_model(*model, model_dir(), options.checkpoint);
    return detail::predictions{std::forward<Batches>(batches),
                               [spec = spec_, kept = std::move(model), split](auto& batch) {
                                 return split(to_owned(spec->predict(std::as_const(*kept), batch)));
                               }};
  }

  std::shared_ptr<const Spec> spec_;
  training_options config_;
  std::shared_ptr<detail::temporary_directory> temporary_;
};

}  // namespace hookline
