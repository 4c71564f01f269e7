#pragma once

#include <hookline/hooks/monitor_adapter.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

HOOKLINE_INLINE monitor_adapter::monitor_adapter(std::vector<std::shared_ptr<monitor>> monitors)
    : monitors_{std::move(monitors)} {}

HOOKLINE_INLINE void monitor_adapter::begin(session_control& session) {
  std::erase_if(monitors_, [&](const auto& one) { return !session.is_chief() && !one->run_on_all_workers(); });
  for (const auto& one : monitors_) one->begin();
}

HOOKLINE_INLINE void monitor_adapter::after_create_session(session_control& session, coordinator& /*coord*/) const {
  between_runs(session);
}

HOOKLINE_INLINE bool monitor_adapter::fetches_now(std::string_view output) const {
  return std::find(requested_.begin(), requested_.end(), output) != requested_.end();
}

HOOKLINE_INLINE void monitor_adapter::between_runs(session_control& session) const {
  auto next = no_step;
  for (const auto& one : monitors_) next = std::min(next, one->next_step_after(session.global_step()));
  session.wake_at(next);
}

HOOKLINE_INLINE void monitor_adapter::end(session_control& session) const {
  for (const auto& one : monitors_) one->end(session);
}

HOOKLINE_INLINE void monitor_adapter::begin_step(std::int64_t step) {
  requested_.clear();
  for (const auto& one : monitors_) {
    for (auto& name : one->step_begin(step)) requested_.push_back(std::move(name));
  }
  step_ = step;
}

HOOKLINE_INLINE void monitor_adapter::finish_step(session_control& session, const monitor_outputs& outputs) const {
  for (const auto& name : requested_) {
    if (!outputs.contains(name)) detail::fail("a monitor asks for '{}', and the step outputs no such tensor", name);
  }
  for (const auto& one : monitors_) {
    if (one->step_end(step_, outputs)) session.request_stop();
  }
  for (const auto& one : monitors_) one->post_step(step_, session);
}

}  // namespace hookline
