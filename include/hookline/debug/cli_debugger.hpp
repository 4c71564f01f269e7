#pragma once

#include <hookline/debug/debug_prompt.hpp>
#include <hookline/debug/tensor_observer.hpp>
#include <hookline/session/session.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

namespace detail {

/// Prompts before the first step, after each step that it is told to look at, and when a step or a hook throws.
/// `exit` and the end of the input stop the run as `request_stop` does. The steps that `run -t` skips cost nothing.
template <class IfUsed = void>
class cli_debugger : public tensor_observer<>, public debug_prompt<> {
 public:
  static constexpr never_t cadence{};

  using debug_prompt<>::debug_prompt;

  void begin(session_control& /*session*/) {
    order_.reset();
    next_stop_ = 0;
    has_started_ = has_exited_ = false;
  }

  /// After a recovery, the last command still holds.
  void after_create_session(session_control& session, coordinator& /*coord*/) {
    has_started_ = true;
    stop_looking();
    if (!order_ || order_->filter) next_stop_ = 0;
    session.wake_at(std::max(next_stop_, session.global_step() + 1));
  }

  void before_run(auto& step) { prepare(step.session()); }

  void after_run(auto& step, const auto& values) {
    if (!is_looking_) return;
    gather_results(step, values);
    look(step.session());
  }

  /// Whatever the user types, the error then takes its course: a recovery, or the end of the run.
  void on_error(session_control& session, const failure& thrown) {
    if (!has_started_ || has_exited_) return;
    const auto what =
        fmt::format("An error was thrown with {} steps finished: {}\n", session.global_step(), thrown.what());
    const auto situation = is_looking_ ? what : what + "That step was not debugged, so only the state can be seen.\n";
    const auto record = current(session);
    say(situation + (order_ ? findings(*order_, record) : ""));
    ask(session, record, situation);
  }

  void end(session_control& session) {
    if (has_exited_ || !order_) return;
    say(fmt::format("The run has ended at step {} ({}).\n", session.global_step(), name_of(session.reason())));
    if (order_->filter) say(fmt::format("No tensor passed {}.\n", order_->filter->name));
  }

  [[nodiscard]] bool wants_tensor(std::string_view /*name*/) const override { return is_looking_; }

 private:
  void prepare(session_control& session) {
    const auto coming = session.global_step() + 1;
    stop_looking();
    if (!order_ && !has_exited_) {
      const auto situation = fmt::format("Before step {}. Only the state can be seen.\n", coming);
      say(situation + (next_stop_ == 0 ? "Type `run` to take a step, or `help`.\n" : ""));
      ask(session, current(session), situation);
    }
    if (has_exited_) throw run_stopped{};
    is_looking_ = order_ && coming >= next_stop_;
  }

  void look(session_control& session) {
    // The tensors stay until the boundary is crossed, in case a later hook or the save throws.
    session.after_boundary([this] { stop_looking(); });
    const auto record = current(session);
    const auto found = findings(*order_, record);
    if (order_->filter && found.empty()) return session.wake_at(record.step + 1);
    const auto situation = fmt::format("After step {}, with {} tensors.\n", record.step, record.tensors.size());
    say(situation + (order_->filter ? found : tensor_table(select(record, {}))));
    ask(session, record, situation);
  }

  /// Takes the next command, and has the session come back when that is carried out.
  void ask(session_control& session, const step_record& record, const std::string& situation) {
    const auto done = session.global_step();
    while ((order_ = converse(record, situation)) && order_->until_step.value_or(no_step) <= done) {
      say(fmt::format("a live run cannot go back, and step {} is finished\n", done));
    }
    if (!order_) {
      has_exited_ = true;
      return session.request_stop();
    }
    next_stop_ = order_->until_step.value_or(done + std::min(order_->steps, no_step - done));
    if (!order_->is_debugged) {
      order_.reset();
      ++next_stop_;
    }
    session.wake_at(next_stop_);
  }

  [[nodiscard]] step_record current(const session_control& session) {
    return record_with_state(session, session.global_step());
  }

  [[nodiscard]] bool wants_state(std::string_view /*name*/) const override { return true; }

  void stop_looking() {
    is_looking_ = false;
    forget_step();
  }

  std::optional<run_order> order_;  ///< With none, the next stop is a prompt before its step.
  std::int64_t next_stop_ = 0;
  bool is_looking_ = false;
  bool has_started_ = false;
  bool has_exited_ = false;
};

}  // namespace detail

using cli_debugger = detail::cli_debugger<>;

}  // namespace hookline
