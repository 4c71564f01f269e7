#pragma once

#include <hookline/hooks/monitor.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/session/session.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Runs a list of monitors, made at run time, as one hook. A worker keeps only those that `run_on_all_workers`.
class monitor_adapter {
 public:
  using fetches = all_outputs;
  static constexpr never_t cadence{};

  explicit monitor_adapter(std::vector<std::shared_ptr<monitor>> monitors);

  void begin(session_control& session);

  void after_create_session(session_control& session, coordinator& /*coord*/) const;

  void before_run(auto& step) { begin_step(step.number()); }

  /// Narrows `fetches`, so that a lazy output that no monitor asked for is not worked out.
  [[nodiscard]] bool fetches_now(std::string_view output) const;

  void after_run(auto& step, const auto& values) {
    monitor_outputs outputs;
    values.for_each([&](auto key, const auto& value) {
      if constexpr (tensor<decltype(value)>) {
        if (fetches_now(key.name)) outputs.emplace(key.name, host_tensor::of(value));
      }
    });
    finish_step(step.session(), outputs);
  }

  void between_runs(session_control& session) const;

  void end(session_control& session) const;

 private:
  void begin_step(std::int64_t step);

  void finish_step(session_control& session, const monitor_outputs& outputs) const;

  std::vector<std::shared_ptr<monitor>> monitors_;
  std::vector<std::string> requested_;
  std::int64_t step_ = 0;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/monitor_adapter.ipp>
#endif
