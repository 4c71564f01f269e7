#pragma once

#include <hookline/session/detail/hook_list.hpp>

#include <cstddef>
#include <span>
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

}  // namespace hookline::detail
