#pragma once

#include <hookline/debug/debug_tensor.hpp>
#include <hookline/debug/detail/tensor_observer.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/session/session.hpp>

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

namespace hookline {

namespace detail {

class live_debugger;

}  // namespace detail

/// Prompts before the first step, after each step that it is told to look at, and when a step or a hook throws.
/// `exit` and the end of the input stop the run as `request_stop` does. The steps that `run -t` skips cost nothing.
class cli_debugger : public detail::tensor_observer {
 public:
  static constexpr never_t cadence{};

  /// Prompts on standard input and output.
  cli_debugger();

  /// Prompts on these streams, which must outlive it.
  cli_debugger(std::istream& in, std::ostream& out);

  cli_debugger(cli_debugger&& other) noexcept;
  cli_debugger& operator=(cli_debugger&& other) noexcept;
  ~cli_debugger() override;

  /// Adds a filter for `run -f` and `list_tensors -f`, or replaces the one of that name. `has_inf_or_nan` is built in.
  void add_tensor_filter(std::string name, tensor_filter passes);

  /// Forgets the commands of any earlier run.
  void begin(session_control& session);

  /// Asks to be called at the next stop. After a recovery, the last command still holds.
  void after_create_session(session_control& session, coordinator& coord);

  /// Prompts, if no command is left to carry out.
  void before_run(auto& step) { prepare(step.session()); }

  /// Prompts, if this step is the one that the last command asked for.
  void after_run(auto& step, const auto& values) {
    if (!is_looking()) return;
    collect_results(step, values);
    look(step.session());
  }

  /// Prompts. Whatever the user types, the error then takes its course: a recovery, or the end of the run.
  void on_error(session_control& session, const failure& thrown);

  /// Says so, if the run ended before the last command was carried out.
  void end(session_control& session);

  /// Returns true for every tensor of a step that is being looked at.
  [[nodiscard]] bool wants_tensor(std::string_view name) const override;

 private:
  [[nodiscard]] bool is_looking() const noexcept;
  void prepare(session_control& session);
  void look(session_control& session);

  std::unique_ptr<detail::live_debugger> impl_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/cli_debugger.ipp>
#endif
