#pragma once

#include <hookline/session/detail/scheduler.hpp>
#include <hookline/session/hook.hpp>
#include <hookline/state/state.hpp>

#include <array>
#include <string_view>

namespace hookline::detail {

/// A hook as the code off the quiet path sees it. That code is the same for every session, and is compiled once. The
/// default stands for a hook that does not run here.
struct hook_slot {
  using erased_callback = void (*)(void* hook, void* session, const void* argument);

  void* hook = nullptr;
  std::string_view name{};
  /// By their place in `callbacks`. One is null if the hook lacks it, or if the loop calls it directly.
  std::array<erased_callback, callbacks::size> calls{};
  scheduled_hook schedule{};
  state_ref state{};
  std::string_view state_name{};
  std::string_view arguments{};
  bool has_state = false;
  bool is_chief_only = false;
};

}  // namespace hookline::detail
