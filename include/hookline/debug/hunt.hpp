#pragma once

#include <hookline/checkpoint/detail/restore_from.hpp>
#include <hookline/debug/last_good_checkpoint.hpp>
#include <hookline/debug/name_pattern.hpp>
#include <hookline/debug/tensor_observer.hpp>
#include <hookline/debug/tensor_report.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

struct hunt_options {
  std::filesystem::path checkpoint_dir;
  count bad_step;        ///< Where the run failed. The replay goes no further.
  std::string ignore{};  ///< A pattern for tensors that are not finite by design, such as a mask.
};

/// The first value that was not finite.
struct non_finite_origin {
  std::int64_t step = 0;
  std::string name{};
  extents index{};
  std::string source{};  ///< The file and line that watched it. Empty for a feed, an output or state.
};

struct hunt_result {
  std::int64_t restored_step = 0;
  std::optional<non_finite_origin> origin{};
  std::string message{};  ///< All of it in a few sentences, ready to print.
};

namespace detail {

/// The one hook that a replay adds. It restores the checkpoint itself, so that the session knows of no directory.
template <class IfUsed = void>
class hunter : public tensor_observer<> {
 public:
  explicit hunter(const hunt_options& options)
      : bad_step_{options.bad_step.at_least(1, "the hunt's bad_step")},
        start_{last_good_checkpoint(options.checkpoint_dir, bad_step_)} {
    if (!options.ignore.empty()) ignored_.emplace(options.ignore);
    result_.restored_step = start_.step;
  }

  [[nodiscard]] session_options options_for_session() const {
    return {.initial_step = start_.step, .recovery = no_recovery};
  }

  /// Containers take the saved size, since the state is as the failed run left it.
  void begin(session_control& session) const { restore_from(start_.contents, session.saved_state(), true, 0); }

  static void after_create_session(session_control& session, coordinator& /*coord*/) {
    if (!session.options().checkpoint_dir.empty()) fail("a hunt must not save; leave the checkpoint_saver out");
  }

  void before_run(auto& step) {
    forget_step();
    step_ = step.number();
  }

  void after_run(auto& step, const auto& values) {
    gather_results(step, values);
    examine(step.session());
    if (result_.origin || step.number() >= bad_step_) step.request_stop();
  }

  /// A step that checks for itself throws before it can return.
  void on_error(session_control& session, const failure& /*thrown*/) {
    if (step_ > start_.step && !result_.origin) examine(session);
  }

  [[nodiscard]] bool wants_tensor(std::string_view name) const override {
    const auto& excused = start_.non_finite;
    const bool was_never_finite = name.starts_with(state_group) &&
                                  std::find(excused.begin(), excused.end(), without_group(name)) != excused.end();
    return !was_never_finite && !(ignored_ && ignored_->matches(name));
  }

  /// Runs the replay. An error that follows the find is part of the fault, and any other is thrown on.
  [[nodiscard]] hunt_result follow(function_ref<void()> replay) {
    try {
      replay();
    } catch (...) {
      if (!result_.origin) throw;
    }
    if (!result_.origin) {
      result_.message = fmt::format(
          "Replayed from step {} to step {}, and everything was finite. If the run failed there, its step depends on "
          "something outside the state, or on a hook that the replay lacks.",
          start_.step, std::max(step_, start_.step));
    }
    return result_;
  }

 private:
  void examine(const session_control& session) {
    const auto record = record_with_state(session, step_);
    const auto culprit = std::find_if(record.tensors.begin(), record.tensors.end(), has_inf_or_nan);
    if (culprit == record.tensors.end()) return;
    const auto& view = culprit->value.view();
    const auto flat = *first_non_finite(view);
    result_.origin = {step_, culprit->name, unravel(static_cast<std::int64_t>(flat), view.shape), culprit->source};
    result_.message =
        fmt::format("Replayed from step {}. The first value that is not finite comes in step {}:\n  {} holds {}",
                  start_.step, step_, introduce(*culprit), number_and_place(view, flat));
    if (culprit != record.tensors.begin()) {
      result_.message += fmt::format("\n  {} comes just before it, and is finite", introduce(*std::prev(culprit)));
    }
    if (culprit->source.empty() && !culprit->name.starts_with(feeds_group)) {
      result_.message += "\nTo come closer to the cause, pass more of the step's tensors to step.watch.";
    }
  }

  [[nodiscard]] static std::string introduce(const debug_tensor& tensor) {
    return printable(fmt::format("'{}' ({}{}{})", tensor.name, describe(tensor.value.view()),
                               tensor.source.empty() ? "" : ", watched at ", tensor.source));
  }

  std::int64_t bad_step_;
  good_checkpoint start_;
  std::optional<name_pattern<>> ignored_;
  std::int64_t step_ = 0;
  hunt_result result_;
};

}  // namespace detail

/// Restores the last good checkpoint into `model`, replays `take_step(step)` with everything watched, and names the
/// first tensor that is not finite. It writes no file, and leaves the model as it is after that step.
///
/// Pass the hooks that the step needs or that change the state, such as a `feed`, and no others.
template <state State, class Step, class... Hooks>
  requires(!std::ranges::input_range<Step>)
[[nodiscard]] hunt_result hunt_non_finite(State& model, const hunt_options& options, Step&& take_step, Hooks... hooks) {
  detail::hunter<> hunter{options};
  return hunter.follow([&] {
    monitored_session{model, hunter.options_for_session(), std::ref(hunter), std::move(hooks)...}.train(take_step);
  });
}

/// The same for `take_step(step, batch)`. The batches go on from where the checkpoint had got to.
template <state State, std::ranges::input_range Batches, class Step, class... Hooks>
[[nodiscard]] hunt_result hunt_non_finite(State& model, const hunt_options& options, Batches&& batches,
                                          Step&& take_step, Hooks... hooks) {
  detail::hunter<> hunter{options};
  return hunter.follow([&] {
    monitored_session{model, hunter.options_for_session(), std::ref(hunter), std::move(hooks)...}.train(batches,
                                                                                                        take_step);
  });
}

}  // namespace hookline
