#pragma once

#include <hookline/session/control.hpp>
#include <hookline/support/count.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

/// The outputs that the monitors asked for, by key. They are valid during `step_end` only.
using monitor_outputs = std::map<std::string, host_tensor, std::less<>>;

/// Behaviour that is chosen at run time, by a configuration file or a plug-in. Override the `on_` functions.
class monitor {
 public:
  virtual ~monitor() = default;

  void begin(std::optional<std::int64_t> max_steps = {}) {
    if (std::exchange(begun_, true)) detail::fail("a monitor's begin was called twice without an end");
    on_begin(max_steps);
  }

  /// Returns the keys of the outputs that `step_end` needs.
  std::vector<std::string> step_begin(std::int64_t step) {
    if (step < 0) detail::fail("a monitor was given the negative step {}", step);
    step_ = step;
    return on_step_begin(step);
  }

  /// Returns true to stop the run.
  bool step_end(std::int64_t step, const monitor_outputs& outputs) {
    if (std::exchange(step_, {}) != step)
      detail::fail("a monitor's step_end({}) follows no step_begin of that step", step);
    return on_step_end(step, outputs);
  }

  void post_step(std::int64_t step, session_control& session) { on_post_step(step, session); }

  void end(session_control& session) {
    if (!std::exchange(begun_, false)) detail::fail("a monitor's end was called without a begin");
    on_end(session);
  }

  /// The next step that this monitor needs to see. Steps that no monitor needs cost nothing.
  [[nodiscard]] virtual std::int64_t next_step_after(std::int64_t step) const { return step + 1; }
  [[nodiscard]] virtual bool run_on_all_workers() const { return false; }

 protected:
  virtual void on_begin(std::optional<std::int64_t> /*max_steps*/) {}
  virtual std::vector<std::string> on_step_begin(std::int64_t /*step*/) { return {}; }
  virtual bool on_step_end(std::int64_t /*step*/, const monitor_outputs& /*outputs*/) { return false; }
  virtual void on_post_step(std::int64_t /*step*/, session_control& /*session*/) {}
  virtual void on_end(session_control& /*session*/) {}

 private:
  bool begun_ = false;
  std::optional<std::int64_t> step_;
};

/// A monitor that is active on the first few steps, then n steps after each active one, and on `max_steps`.
/// Override the `every_n_` functions.
class every_n_monitor : public monitor {
 public:
  explicit every_n_monitor(count every_n_steps = 100, count first_n_steps = 1)
      : period_{every_n_steps.at_least(1, "every_n_steps")}, first_n_{first_n_steps} {}

  [[nodiscard]] std::int64_t next_step_after(std::int64_t step) const final {
    if (step < first_n_) return step + 1;
    const auto by_period = std::max(last_active_ + period_, step + 1);
    return max_steps_ > step ? std::min(by_period, *max_steps_) : by_period;
  }

 protected:
  virtual std::vector<std::string> every_n_step_begin(std::int64_t /*step*/) { return {}; }
  virtual bool every_n_step_end(std::int64_t /*step*/, const monitor_outputs& /*outputs*/) { return false; }
  /// Also called at the end, if the last step was not an active one.
  virtual void every_n_post_step(std::int64_t /*step*/, session_control& /*session*/) {}

  void on_begin(std::optional<std::int64_t> max_steps) override { max_steps_ = max_steps; }

  void on_end(session_control& session) override {
    if (session.global_step() != last_active_) every_n_post_step(session.global_step(), session);
  }

 private:
  std::vector<std::string> on_step_begin(std::int64_t step) final {
    active_ = next_step_after(step - 1) == step;
    return active_ ? every_n_step_begin(step) : std::vector<std::string>{};
  }

  bool on_step_end(std::int64_t step, const monitor_outputs& outputs) final {
    return active_ && every_n_step_end(step, outputs);
  }

  void on_post_step(std::int64_t step, session_control& session) final {
    if (!active_) return;
    last_active_ = step;
    every_n_post_step(step, session);
  }

  std::int64_t period_;
  std::int64_t first_n_;
  std::optional<std::int64_t> max_steps_;
  std::int64_t last_active_ = 0;
  bool active_ = false;
};

}  // namespace hookline
