#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hookline {

/// Why a run ended. Where several hold at one step, the last in this list counts: a run that finishes as its time runs
/// out has finished.
enum class stop_reason : std::uint8_t {
  none,
  time_limit,
  signal,
  requested,
  end_of_input,
  step_limit,
  error,
  non_finite,
};

/// The reason in words, such as "time limit".
[[nodiscard]] constexpr std::string_view name_of(stop_reason reason) noexcept {
  switch (reason) {
    case stop_reason::none: return "running";
    case stop_reason::time_limit: return "time limit";
    case stop_reason::signal: return "signal";
    case stop_reason::requested: return "stop requested";
    case stop_reason::end_of_input: return "end of input";
    case stop_reason::step_limit: return "step limit";
    case stop_reason::error: return "error";
    case stop_reason::non_finite: break;
  }
  return "non-finite value";
}

/// Whether the state of a run that ended so may be saved.
[[nodiscard]] constexpr bool is_sound(stop_reason reason) noexcept { return reason < stop_reason::error; }

/// How a run ended.
struct run_result {
  stop_reason reason = stop_reason::none;
  std::int64_t global_step = 0;
  int signal = 0;
  std::string message{};  ///< What went wrong, if anything did.
  /// The step whose weights the model now holds, if a hook has put back earlier ones, as early_stopping does.
  std::optional<std::int64_t> weights_step{};

  /// Whether the run did all that it was meant to, so that there is no need to launch it again.
  [[nodiscard]] bool finished() const noexcept { return reason >= stop_reason::requested && is_sound(reason); }

  /// 0 for a finished run, 75 (try again later) at the time limit, 128 + n after signal n, and otherwise 1.
  [[nodiscard]] int exit_code() const noexcept {
    if (reason == stop_reason::time_limit) return 75;
    if (reason == stop_reason::signal) return 128 + signal;
    return finished() ? 0 : 1;
  }
};

}  // namespace hookline
