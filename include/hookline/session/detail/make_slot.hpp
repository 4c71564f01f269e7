#pragma once

#include <hookline/session/detail/hook_slot.hpp>
#include <hookline/session/step.hpp>

#include <concepts>
#include <type_traits>

namespace hookline::detail {

template <class Callback, class Hook, class Session>
void call_erased(void* erased_hook, void* erased_session, [[maybe_unused]] const void* argument) {
  auto& hook = *static_cast<Hook*>(erased_hook);
  auto& session = *static_cast<Session*>(erased_session);
  if constexpr (std::same_as<Callback, callback::before_run>) {
    auto& run = **static_cast<const Callback::argument*>(argument);
    const auto fed = Callback::call(hook, basic_step<Session>{run, session.global_step() + 1});
    static_assert(decltype(fed)::key_set::names.empty(),
                  "hookline: a hook that feeds the step must run on every step; remove its cadence");
    static_cast<void>(fed);
  } else if constexpr (requires { typename Callback::argument; }) {
    Callback::call(hook, session, *static_cast<const Callback::argument*>(argument));
  } else {
    Callback::call(hook, session);
  }
}

/// The loop calls after_run directly, since only it knows the outputs' types, and before_run if it has no cadence.
template <class Callback, class Hook, class Session>
[[nodiscard]] consteval hook_slot::erased_callback erase() {
  constexpr bool is_direct = std::same_as<Callback, callback::after_run> ||
                             (std::same_as<Callback, callback::before_run> && !declares_cadence<Hook>);
  if constexpr (declares<Hook, Callback> && !is_direct) {
    return call_erased<Callback, Hook, Session>;
  } else {
    return nullptr;
  }
}

template <class Hook, class Session, class... Callbacks>
[[nodiscard]] consteval decltype(hook_slot::calls) erase_each(callback_list<Callbacks...> /*all*/) {
  return {erase<Callbacks, Hook, Session>()...};
}

template <class Hook>
[[nodiscard]] cadence cadence_of([[maybe_unused]] const void* hook) {
  if constexpr (declares_cadence<Hook>) {
    return cadence{static_cast<const Hook*>(hook)->cadence};
  } else {
    return every_steps{1};
  }
}

template <class Hook>
void add_state(hook_slot& slot, Hook& hook) {
  if constexpr (requires { state_ref{hook.state}; }) {
    slot.has_state = true;
    slot.state = state_ref{hook.state};
  } else {
    static_assert(std::is_void_v<Hook>,
                  "hookline: this hook's state cannot be checkpointed; make it a public data member of a type that a "
                  "checkpoint can hold, such as a BOOST_HANA_DEFINE_STRUCT");
  }
}

template <class Hook>
concept reports_metrics = requires { typename Hook::reports; };

/// Fills an empty slot with a hook, whose callbacks will be given a Session.
template <class Session, class Hook>
void fill_slot(hook_slot& slot, Hook& hook) {
  slot.schedule.hook = slot.hook = const_cast<std::remove_const_t<Hook>*>(&hook);
  slot.state_name = slot.name = bare_type_name<Hook>;
  if constexpr (requires { hook.state_name; }) slot.state_name = hook.state_name;
  if constexpr (requires { hook.state_arguments; }) slot.arguments = hook.state_arguments;
  slot.calls = erase_each<Hook, Session>(callbacks{});
  slot.schedule.sees_steps = sees_steps<Hook>;
  slot.schedule.reports = reports_metrics<Hook>;
  slot.schedule.triggers_summaries = std::derived_from<Hook, summary_trigger>;
  if constexpr (declares_cadence<Hook> || declares<Hook, callback::between_runs> || is_probe<Hook>) {
    slot.schedule.cadence_of = cadence_of<Hook>;
  }
  if constexpr (std::derived_from<Hook, zone_sink>) slot.schedule.zones = &hook;
  if constexpr (std::derived_from<Hook, watch_sink>) slot.schedule.watches = &hook;
  if constexpr (declares_state<Hook>) add_state(slot, hook);
}

/// Fills the slot of a hook that runs on the chief alone. If it reports, this replica must be there to hear it.
template <class Hook>
void fill_absent_slot([[maybe_unused]] hook_slot& slot, [[maybe_unused]] const Hook& hook) {
  if constexpr (reports_metrics<Hook> && declares_cadence<Hook>) {
    slot.schedule = {.hook = &hook, .cadence_of = cadence_of<Hook>, .reports = true};
  }
}

}  // namespace hookline::detail
