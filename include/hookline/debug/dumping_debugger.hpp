#pragma once

#include <hookline/debug/detail/tensor_observer.hpp>
#include <hookline/debug/tensor_selection.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace hookline {

/// What a dumping_debugger writes, and how much.
struct dump_options {
  tensor_selection watch{};
  /// The limit for all the dumps in the directory, an earlier run's included. Dumping stops before it would be passed.
  count max_bytes = std::int64_t{1} << 30;
};

/// Writes the tensors of each step where it is due to `step-<step>.safetensors`, even if the step throws. It never
/// replaces or deletes a file. A full budget or a failing disk ends the dumping, with a warning, and not the run.
class dumping_debugger : public detail::tensor_observer {
 public:
  hookline::cadence cadence;

  /// Throws if `max_bytes` is negative. It does not touch the directory yet.
  explicit dumping_debugger(std::filesystem::path directory, hookline::cadence when = every_steps{1},
                            dump_options options = {});
  dumping_debugger(dumping_debugger&& other) noexcept;
  dumping_debugger& operator=(dumping_debugger&& other) noexcept;
  ~dumping_debugger() override;

  /// Creates the directory, and counts the dumps that it holds against `max_bytes`.
  void begin(session_control& session);

  /// Starts to collect the step's tensors.
  void before_run(auto& step) { start_step(step.number()); }

  /// Writes the step's dump.
  void after_run(auto& step, const auto& values) {
    collect_results(step, values);
    dump(step.session(), step.number(), "");
  }

  /// Writes what there is of a step that threw, with the error.
  void on_error(session_control& session, const failure& thrown);

  /// Returns whether a step is being dumped, and `watch` picks this name.
  [[nodiscard]] bool wants_tensor(std::string_view name) const override;

 private:
  void start_step(std::int64_t step);
  void dump(const session_control& session, std::int64_t step, std::string_view thrown);
  void give_up(std::int64_t step, std::string_view cause);

  std::filesystem::path directory_;
  tensor_selection selection_;
  std::int64_t max_bytes_;
  std::int64_t used_bytes_ = 0;
  std::optional<std::int64_t> step_;  ///< The step whose tensors are being collected.
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/dumping_debugger.ipp>
#endif
