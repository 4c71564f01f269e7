#pragma once

#include <hookline/debug/detail/debug_prompt.hpp>
#include <hookline/debug/detail/tensor_collector.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/session/session.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// What a cli_debugger does: it decides where the run stops, and prompts there.
class live_debugger {
 public:
  live_debugger(tensor_collector& collector, debug_prompt prompt) : collector_{collector}, prompt_{std::move(prompt)} {}

  [[nodiscard]] debug_prompt& prompt() noexcept { return prompt_; }

  void begin() {
    command_.reset();
    next_stop_ = 0;
    has_started_ = has_exited_ = false;
  }

  /// After a recovery, the last command still holds.
  void after_create_session(session_control& session) {
    has_started_ = true;
    stop_looking();
    if (!command_ || command_->filter) next_stop_ = 0;
    session.wake_at(std::max(next_stop_, session.global_step() + 1));
  }

  void prepare(session_control& session) {
    const auto coming = session.global_step() + 1;
    stop_looking();
    if (!command_ && !has_exited_) {
      const auto situation = fmt::format("Before step {}. Only the state can be seen.\n", coming);
      prompt_.say(situation + (next_stop_ == 0 ? "Type `run` to take a step, or `help`.\n" : ""));
      ask(session, current(session), situation);
    }
    if (has_exited_) throw run_stopped{};
    is_looking_ = command_ && coming >= next_stop_;
  }

  void look(session_control& session) {
    // The tensors stay until the boundary is crossed, in case a later hook or the save throws.
    session.after_boundary([this] { stop_looking(); });
    const auto seen = current(session);
    const auto found = debug_prompt::findings(*command_, seen);
    if (command_->filter && found.empty()) return session.wake_at(seen.step + 1);
    const auto situation = fmt::format("After step {}, with {} tensors.\n", seen.step, seen.tensors.size());
    prompt_.say(situation + (command_->filter ? found : tensor_table(debug_prompt::select(seen, {}))));
    ask(session, seen, situation);
  }

  /// Whatever the user types, the error then takes its course: a recovery, or the end of the run.
  void on_error(session_control& session, const failure& thrown) {
    if (!has_started_ || has_exited_) return;
    const auto what =
        fmt::format("An error was thrown with {} steps finished: {}\n", session.global_step(), thrown.what());
    const auto situation = is_looking_ ? what : what + "That step was not debugged, so only the state can be seen.\n";
    const auto seen = current(session);
    prompt_.say(situation + (command_ ? debug_prompt::findings(*command_, seen) : ""));
    ask(session, seen, situation);
  }

  void end(session_control& session) {
    if (has_exited_ || !command_) return;
    prompt_.say(fmt::format("The run has ended at step {} ({}).\n", session.global_step(), name_of(session.reason())));
    if (command_->filter) prompt_.say(fmt::format("No tensor passed {}.\n", command_->filter->name));
  }

  [[nodiscard]] bool is_looking() const noexcept { return is_looking_; }

 private:
  static constexpr std::int64_t last_possible_step = std::numeric_limits<std::int64_t>::max();

  /// Takes the next command, and has the session come back when that is carried out.
  void ask(session_control& session, const step_tensors& seen, const std::string& situation) {
    const auto done = session.global_step();
    while ((command_ = prompt_.read_commands(seen, situation)) &&
           command_->until_step.value_or(last_possible_step) <= done) {
      prompt_.say(fmt::format("a live run cannot go back, and step {} is finished\n", done));
    }
    if (!command_) {
      has_exited_ = true;
      return session.request_stop();
    }
    next_stop_ = command_->until_step.value_or(done + std::min(command_->steps, last_possible_step - done));
    if (!command_->is_debugged) {
      command_.reset();
      ++next_stop_;
    }
    session.wake_at(next_stop_);
  }

  [[nodiscard]] step_tensors current(const session_control& session) {
    return collector_.with_state(session.saved_state(), session.global_step(),
                                 [](std::string_view /*name*/) { return true; });
  }

  void stop_looking() {
    is_looking_ = false;
    collector_.clear();
  }

  tensor_collector& collector_;
  debug_prompt prompt_;
  std::optional<run_command> command_;  ///< With none, the next stop is a prompt before its step.
  std::int64_t next_stop_ = 0;
  bool is_looking_ = false;
  bool has_started_ = false;
  bool has_exited_ = false;
};

}  // namespace hookline::detail
