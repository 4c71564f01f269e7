#pragma once

#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/state/difference.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/support/detail/temporary_directory.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

/// What `verify_resume` found. It converts to true if the resume was exact.
struct resume_verdict {
  std::string difference{};  ///< Empty, or a sentence that names the first entry that differs and the likely cause.

  [[nodiscard]] bool is_exact() const noexcept { return difference.empty(); }
  explicit operator bool() const noexcept { return is_exact(); }
};

namespace detail {

/// With it, every summary is worked out and none is kept.
struct discarding_sink final : event_sink {
  void write(std::span<const std::byte> /*records*/) override {}
};

struct final_state {
  snapshot model;
  snapshot with_hooks;
  text_map first_orders;  ///< Of the unordered maps, before the first step.
  text_map last_orders;
};

/// The keys of each unordered map in a state, by the map's path, in the order in which it holds them.
[[nodiscard]] text_map map_orders_of(const state_parts& parts);

/// Says why a run that resumed from the end of `saved` may differ from an unbroken one.
[[nodiscard]] std::string cause_of_inexact_resume(const final_state& saved, const final_state& resumed,
                                                  const final_state& unbroken, std::int64_t step);

/// Has every lazy output and summary worked out on the steps where it is due.
struct observer : summary_trigger {
  using fetches = all_outputs;
  hookline::cadence cadence;
};

}  // namespace detail

/// Checks that training resumes exactly. It takes `steps` steps unbroken, and again with a save half way and a restore
/// into a newly made state, and compares the results bit for bit. It also checks that lazy outputs and summaries leave
/// the state alone.
///
/// `make_state()` builds the state as the program does at its start, and `take_step(state, step)` is the training step.
/// Each run gets copies of `take_step` and of the hooks.
template <std::invocable MakeState, std::copy_constructible Step, std::copy_constructible... Hooks>
[[nodiscard]] resume_verdict verify_resume(MakeState make_state, const Step& take_step, count steps,
                                           const Hooks&... hooks) {
  const auto last = steps.at_least(2, "verify_resume's steps");
  const auto run = [&](std::int64_t until, const std::filesystem::path& directory, cadence observed) {
    auto model = make_state();
    auto own_step = take_step;
    monitored_session session{model,
                              session_options{.logs_start = false},
                              event_file_writer{std::make_shared<detail::discarding_sink>()},
                              checkpoint_saver{directory, never},
                              detail::observer{{}, observed},
                              stop_at_step{until},
                              hooks...};
    auto first_orders = detail::map_orders_of(session.saved_state());
    session.train([&](auto& step) { return own_step(model, step); });
    return detail::final_state{snapshot::of(model), snapshot::of(session.saved_state()), std::move(first_orders),
                               detail::map_orders_of(session.saved_state())};
  };
  const auto verdict = [](const snapshot& expected, const snapshot& found, std::string_view cause) {
    const auto difference = first_difference(expected, found);
    return resume_verdict{difference ? fmt::format("{}: {}", cause, *difference) : ""};
  };

  const auto unbroken = run(last, {}, never);
  auto result =
      verdict(unbroken.with_hooks, run(last, {}, never).with_hooks,
              "two unbroken runs differ, so the step is not deterministic or changes something outside the state");
  if (!result) return result;

  // A hook's state may rightly depend on when summaries are written.
  result = verdict(unbroken.model, run(last, {}, every_steps{1}).model, "a lazy output or a summary changes the state");
  if (!result) return result;

  const detail::temporary_directory directory;
  const auto saved = run(last / 2, directory.path(), never);
  const auto resumed = run(last, directory.path(), never);
  return verdict(unbroken.with_hooks, resumed.with_hooks,
                 detail::cause_of_inexact_resume(saved, resumed, unbroken, last / 2));
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/training/impl/verify_resume.ipp>
#endif
