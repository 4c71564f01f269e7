#pragma once

#include <hookline/session/detail/hook_list.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE hook_list::call_scope::call_scope(hook_list& hooks, std::size_t place)
    : hooks_{hooks},
      outer_{std::exchange(hooks.running_, place)},
      zone_{hooks.schedule_.zones(), hooks.slots_[place].name} {}

HOOKLINE_INLINE hook_list::call_scope::~call_scope() { hooks_.running_ = outer_; }

HOOKLINE_INLINE hook_list::hook_list(const scheduler& schedule) noexcept : schedule_{schedule} {}

HOOKLINE_INLINE void hook_list::assign(std::span<const hook_slot> slots, void* session) {
  slots_.assign(slots.begin(), slots.end());
  session_ = session;
}

HOOKLINE_INLINE std::size_t hook_list::size() const noexcept { return slots_.size(); }

HOOKLINE_INLINE void hook_list::call_erased(std::size_t place, std::size_t which, const void* argument) {
  const auto& slot = slots_[place];
  if (slot.calls[which] == nullptr) return;
  const call_scope running{*this, place};
  try {
    slot.calls[which](slot.hook, session_, argument);
  } catch (const end_of_input&) {
    if (which == callbacks::index_of<callback::before_run>()) throw;
    refuse_end_of_input(slot.name);
  }
}

HOOKLINE_INLINE bool hook_list::is_running_chief_only() const noexcept {
  return running_ && slots_[*running_].is_chief_only;
}

HOOKLINE_INLINE void hook_list::add_pending(std::size_t place) {
  const bool has_callback = slots_[place].calls[callbacks::index_of<callback::between_runs>()] != nullptr;
  if (has_callback && !is_pending(place)) pending_.push_back(place);
}

HOOKLINE_INLINE bool hook_list::is_pending(std::size_t place) const noexcept {
  return std::ranges::find(pending_, place) != pending_.end();
}

HOOKLINE_INLINE std::optional<std::size_t> hook_list::first_pending() const noexcept {
  return pending_.empty() ? std::nullopt : std::optional{pending_.front()};
}

HOOKLINE_INLINE void hook_list::drop_first_pending() noexcept { pending_.erase(pending_.begin()); }

HOOKLINE_INLINE std::string hook_list::pending_names() const {
  std::string names;
  for (const auto place : pending_) names += line_of(place);
  return names;
}

HOOKLINE_INLINE void hook_list::set_pending(std::string_view names) {
  pending_.clear();
  const auto lines = fmt::format("\n{}", names);
  for (std::size_t place = 0; place < size() && !names.empty(); ++place) {
    if (lines.find('\n' + line_of(place)) != std::string::npos) add_pending(place);
  }
}

HOOKLINE_INLINE std::string hook_list::line_of(std::size_t place) const {
  const auto name = slots_[place].name;
  return fmt::format("{} {}\n", name, std::ranges::count(std::span{slots_}.first(place), name, &hook_slot::name));
}

}  // namespace hookline::detail
