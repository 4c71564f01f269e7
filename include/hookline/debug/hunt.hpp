#pragma once

#include <hookline/debug/detail/tensor_observer.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

/// Which run `hunt_non_finite` replays, and how far.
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

/// What a replay found. `origin` is empty if everything was finite.
struct hunt_result {
  std::int64_t restored_step = 0;
  std::optional<non_finite_origin> origin{};
  std::string message{};  ///< All of it in a few sentences, ready to print.
};

namespace detail {

/// The one hook that a replay adds. It restores the checkpoint itself, so that the session knows of no directory.
class hunter : public tensor_observer {
 public:
  /// Opens the checkpoint to replay from, and throws if there is none.
  explicit hunter(const hunt_options& options);
  hunter(const hunter&) = delete;
  ~hunter() override;

  [[nodiscard]] session_options options_for_session() const;

  /// Restores the checkpoint. Containers take the saved size, since the state is as the failed run left it.
  void begin(session_control& session) const;

  /// Refuses a session that would save.
  static void after_create_session(session_control& session, coordinator& coord);

  void before_run(auto& step) { start_step(step.number()); }

  void after_run(auto& step, const auto& values) {
    collect_results(step, values);
    if (examine(step.session())) step.request_stop();
  }

  /// Examines what there is of the step, since one that checks for itself throws before it can return.
  void on_error(session_control& session, const failure& thrown);

  [[nodiscard]] bool wants_tensor(std::string_view name) const override;

  /// Runs the replay. An error that follows the find is part of the fault, and any other is thrown on.
  [[nodiscard]] hunt_result follow(function_ref<void()> replay);

 private:
  struct search;

  void start_step(std::int64_t step);

  /// Looks for a value that is not finite, and returns whether the replay is over.
  bool examine(const session_control& session);

  std::unique_ptr<search> search_;
};

}  // namespace detail

/// Restores the last good checkpoint into `model`, replays `take_step(step)` with everything watched, and names the
/// first tensor that is not finite. It writes no file, and leaves the model as it is after that step.
///
/// Pass the hooks that the step needs or that change the state, such as a `feed`, and no others.
template <state State, class Step, class... Hooks>
  requires(!std::ranges::input_range<Step>)
[[nodiscard]] hunt_result hunt_non_finite(State& model, const hunt_options& options, Step&& take_step, Hooks... hooks) {
  detail::hunter hunter{options};
  return hunter.follow([&] {
    monitored_session{model, hunter.options_for_session(), std::ref(hunter), std::move(hooks)...}.train(take_step);
  });
}

/// The same for `take_step(step, batch)`. The batches go on from where the checkpoint had got to.
template <state State, std::ranges::input_range Batches, class Step, class... Hooks>
[[nodiscard]] hunt_result hunt_non_finite(State& model, const hunt_options& options, Batches&& batches,
                                          Step&& take_step, Hooks... hooks) {
  detail::hunter hunter{options};
  return hunter.follow([&] {
    monitored_session{model, hunter.options_for_session(), std::ref(hunter), std::move(hooks)...}.train(batches,
                                                                                                        take_step);
  });
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/hunt.ipp>
#endif
