#pragma once

#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/temporary_directory.hpp>
#include <hookline/tensor/snapshot.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

struct resume_verdict {
  std::string difference{};  ///< Empty, or a sentence that names the first entry that differs and the likely cause.

  [[nodiscard]] bool is_exact() const noexcept { return difference.empty(); }
  explicit operator bool() const noexcept { return is_exact(); }
};

namespace detail {

/// Has every summary worked out, and keeps none.
struct discarding_writer : summary_kinds<discarding_writer> {
  [[nodiscard]] static bool is_on() noexcept { return true; }
  static void add_scalar(std::string_view /*tag*/, float /*value*/, std::int64_t /*step*/, double /*time*/) noexcept {}
  static void add_event(const encoded_event& /*event*/, std::int64_t /*step*/, double /*time*/) noexcept {}
  static void start_at(std::int64_t /*step*/) noexcept {}
  static void flush() noexcept {}
  static void sync() noexcept {}
  static void close() noexcept {}
  [[nodiscard]] static std::filesystem::path directory() { return {}; }
};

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
                              detail::discarding_writer{},
                              checkpoint_saver{directory, never},
                              detail::observer{{}, observed},
                              stop_at_step{until},
                              hooks...};
    session.train([&](auto& step) { return own_step(model, step); });
    return snapshot::of(session.saved_state());
  };

  const auto unbroken = run(last, {}, never);
  const auto verdict = [&](const snapshot& other, std::string_view cause) {
    const auto difference = first_difference(unbroken, other);
    return resume_verdict{difference ? fmt::format("{}: {}", cause, *difference) : ""};
  };
  if (auto again = verdict(run(last, {}, never),
                           "two unbroken runs differ, so the step is not deterministic or changes something outside "
                           "the state");
      !again) {
    return again;
  }
  if (auto observed = verdict(run(last, {}, every_steps{1}), "a lazy output or a summary changes the state");
      !observed) {
    return observed;
  }
  const detail::temporary_directory directory;
  run(last / 2, directory.path(), never);
  return verdict(run(last, directory.path(), never),
                 fmt::format("a run resumed at step {} differs, so something that the step carries over is not in the "
                             "state",
                             last / 2));
}

}  // namespace hookline
