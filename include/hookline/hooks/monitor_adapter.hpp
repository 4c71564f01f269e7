#pragma once

#include <hookline/hooks/monitor.hpp>
#include <hookline/session/control.hpp>
#include <hookline/session/keys.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

/// Runs a list of monitors, made at run time, as one hook. A worker keeps only those that `run_on_all_workers`.
template <class IfUsed = void>
class monitor_adapter {
 public:
  using fetches = all_outputs;
  static constexpr never_t cadence{};

  explicit monitor_adapter(std::vector<std::shared_ptr<monitor>> monitors) : monitors_{std::move(monitors)} {}

  void begin(session_control& session) {
    std::erase_if(monitors_, [&](const auto& one) { return !session.is_chief() && !one->run_on_all_workers(); });
    for (const auto& one : monitors_) one->begin();
  }

  void after_create_session(session_control& session, coordinator& /*coord*/) const { between_runs(session); }

  void before_run(auto& step) {
    requested_.clear();
    for (const auto& one : monitors_) {
      for (auto& name : one->step_begin(step.number())) requested_.push_back(std::move(name));
    }
    step_ = step.number();
  }

  /// Narrows `fetches`, so that a lazy output that no monitor asked for is not worked out.
  [[nodiscard]] bool fetches_now(std::string_view output) const {
    return std::find(requested_.begin(), requested_.end(), output) != requested_.end();
  }

  void after_run(auto& step, const auto& values) {
    monitor_outputs outputs;
    values.for_each([&](auto key, const auto& value) {
      if constexpr (tensor<decltype(value)>) {
        if (fetches_now(key.name)) outputs.emplace(key.name, host_tensor::of(value));
      }
    });
    finish_step(step.session(), outputs);
  }

  void between_runs(session_control& session) const {
    auto next = no_step;
    for (const auto& one : monitors_) next = std::min(next, one->next_step_after(session.global_step()));
    session.wake_at(next);
  }

  void end(session_control& session) const {
    for (const auto& one : monitors_) one->end(session);
  }

 private:
  void finish_step(session_control& session, const monitor_outputs& outputs) const {
    for (const auto& name : requested_) {
      if (!outputs.contains(name)) fail("a monitor asks for '{}', and the step outputs no such tensor", name);
    }
    for (const auto& one : monitors_) {
      if (one->step_end(step_, outputs)) session.request_stop();
    }
    for (const auto& one : monitors_) one->post_step(step_, session);
  }

  std::vector<std::shared_ptr<monitor>> monitors_;
  std::vector<std::string> requested_;
  std::int64_t step_ = 0;
};

}  // namespace detail

using monitor_adapter = detail::monitor_adapter<>;

}  // namespace hookline
