#pragma once

#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hookline {

/// The outputs that the monitors asked for, by key. They are valid during `step_end` only.
using monitor_outputs = std::map<std::string, host_tensor, std::less<>>;

/// Behaviour that is chosen at run time, by a configuration file or a plug-in. Override the `on_` functions.
class monitor {
 public:
  virtual ~monitor() = default;

  /// Called once before a run, with its last step if that is known.
  void begin(std::optional<std::int64_t> max_steps = {});

  /// Returns the keys of the outputs that `step_end` needs.
  std::vector<std::string> step_begin(std::int64_t step);

  /// Returns true to stop the run.
  bool step_end(std::int64_t step, const monitor_outputs& outputs);

  /// Called after every monitor's `step_end`.
  void post_step(std::int64_t step, session_control& session);

  /// Called once when the run ends without an error.
  void end(session_control& session);

  /// The next step that this monitor needs to see. Steps that no monitor needs cost nothing.
  [[nodiscard]] virtual std::int64_t next_step_after(std::int64_t step) const { return step + 1; }
  /// Whether it runs on workers as well as on the chief.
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
  explicit every_n_monitor(count every_n_steps = 100, count first_n_steps = 1);

  [[nodiscard]] std::int64_t next_step_after(std::int64_t step) const final;

 protected:
  virtual std::vector<std::string> every_n_step_begin(std::int64_t /*step*/) { return {}; }
  virtual bool every_n_step_end(std::int64_t /*step*/, const monitor_outputs& /*outputs*/) { return false; }
  /// Also called at the end, if the last step was not an active one.
  virtual void every_n_post_step(std::int64_t /*step*/, session_control& /*session*/) {}

  void on_begin(std::optional<std::int64_t> max_steps) override { max_steps_ = max_steps; }

  void on_end(session_control& session) override;

 private:
  std::vector<std::string> on_step_begin(std::int64_t step) final;

  bool on_step_end(std::int64_t step, const monitor_outputs& outputs) final;

  void on_post_step(std::int64_t step, session_control& session) final;

  std::int64_t period_;
  std::int64_t first_n_;
  std::optional<std::int64_t> max_steps_;
  std::int64_t last_active_ = 0;
  bool active_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/monitor.ipp>
#endif
