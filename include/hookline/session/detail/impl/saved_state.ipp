#pragma once

#include <hookline/session/detail/saved_state.hpp>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace hookline::detail {

[[nodiscard]] inline bool is_a_hooks(const state_part& part) { return part.prefix.starts_with("hookline/hooks/"); }

HOOKLINE_INLINE saved_state::saved_state() : input_parts_{input.parts()}, own_position_{std::ref(input.position)} {}

HOOKLINE_INLINE saved_state::~saved_state() = default;

HOOKLINE_INLINE void saved_state::gather(state_ref model, std::span<const hook_slot> hooks) {
  parts_.push_back({"", {}});
  parts_.push_back({"hookline/session/input_position", state_ref{input.position}, true});
  parts_.push_back({"hookline/session/input", state_ref{input_parts_}, true});
  parts_.push_back({"hookline/session/pending_hooks", state_ref{pending_hooks}, true});
  parts_.push_back({"hookline/session/rollback_step", state_ref{rollback_step}, true});
  parts_.push_back({"hookline/session/before_setup", state_ref{setup.before_setup}});
  start = launch_start{model};
  for (const auto& slot : hooks) {
    auto prefix = fmt::format("hookline/hooks/{}", slot.state_name);
    if (!slot.arguments.empty()) start.add_arguments(prefix, slot.arguments);
    if (!slot.has_state) continue;
    if (std::any_of(parts_.begin(), parts_.end(), [&](const state_part& part) { return part.prefix == prefix; })) {
      fail("two hooks keep their state under the name '{}'; give one a `state_name` of its own", slot.state_name);
    }
    parts_.push_back({std::move(prefix), slot.state, true});
  }
  first_values_.assign(parts_);
  parts_.front().state = model;
}

HOOKLINE_INLINE void saved_state::add_own_input_position() {
  parts_.push_back({"hookline/session/own_input_position", state_ref{own_position_}, true});
}

HOOKLINE_INLINE void saved_state::start_new_streams(std::int64_t step) const {
  const auto entries = entries_of(parts_);
  const auto is_own_engine = [](const state_entry& entry) {
    return entry.placement == placement::per_replica && entry.is_random;
  };
  if (std::none_of(entries.begin(), entries.end(), is_own_engine)) return;
  auto all = parts_;
  restore_entries(snapshot::of(entries).entries(), all, {.resize = true, .new_streams_at = step}, "the state");
}

HOOKLINE_INLINE void saved_state::reset_all_but_model() {
  auto own = parts_;
  own.front().state = {};
  first_values_.restore_into(own);
}

HOOKLINE_INLINE void saved_state::freeze_hooks() {
  if (!frozen_.empty()) return;
  auto of_hooks = parts_;
  std::erase_if(of_hooks, std::not_fn(is_a_hooks));
  frozen_.assign(of_hooks);
  frozen_entries_ = frozen_.entries();
}

HOOKLINE_INLINE state_parts saved_state::parts_to_save() {
  auto parts = parts_;
  if (frozen_.empty()) return parts;
  std::erase_if(parts, is_a_hooks);
  parts.push_back({"", state_ref{frozen_entries_}});
  return parts;
}

}  // namespace hookline::detail
