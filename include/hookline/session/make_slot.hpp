#pragma once

#include <hookline/session/control.hpp>
#include <hookline/session/hook.hpp>
#include <hookline/session/hook_slot.hpp>
#include <hookline/session/step.hpp>

#include <algorithm>
#include <span>
#include <type_traits>

namespace hookline::detail {

template <class Keys>
struct watched_metrics;

template <key_name... Names>
struct watched_metrics<keys<Names...>> {
  using type = keyed_values<keyed<Names, double>...>;

  /// Nothing, if this is some other evaluation's report.
  [[nodiscard]] static std::optional<type> pick(std::span<const metric> reported) {
    [[maybe_unused]] const auto find = [&](std::string_view name) {
      return std::find_if(reported.begin(), reported.end(), [&](const metric& one) { return one.name == name; });
    };
    if (((find(Names.view()) == reported.end()) || ...)) return std::nullopt;
    return type{{find(Names.view())->value}...};
  }
};

/// The callbacks of a Hook behind plain function pointers. Each refuses to compile if it could not be called.
template <class Hook, class Session>
struct erased {
  static Hook& self(void* hook) noexcept { return *static_cast<Hook*>(hook); }
  static Session& typed(session_control& session) noexcept { return static_cast<Session&>(session); }

  static void begin(void* hook, session_control& session) {
    if constexpr (requires { self(hook).begin(typed(session)); }) {
      self(hook).begin(typed(session));
    } else if constexpr (requires { self(hook).begin(); }) {
      self(hook).begin();
    } else {
      static_assert(callable, "hookline: this hook's begin would never be called; declare it public, as begin()");
    }
  }

  static void after_create_session(void* hook, session_control& session) {
    if constexpr (requires { self(hook).after_create_session(typed(session), session.coordinator()); }) {
      self(hook).after_create_session(typed(session), session.coordinator());
    } else {
      static_assert(callable,
                    "hookline: this hook's after_create_session would never be called; declare it public, as "
                    "after_create_session(auto& session, auto& coord)");
    }
  }

  static void before_run(void* hook, session_control& session) {
    const auto fed = call_before_run(self(hook), typed(session), session.global_step() + 1);
    static_assert(decltype(fed)::key_set::names.empty(),
                  "hookline: a hook that feeds the step must run on every step; remove its cadence");
    static_cast<void>(fed);
  }

  static void between_runs(void* hook, session_control& session) {
    if constexpr (requires { self(hook).between_runs(typed(session)); }) {
      self(hook).between_runs(typed(session));
    } else {
      static_assert(callable,
                    "hookline: this hook's between_runs would never be called; declare it public, as "
                    "between_runs(auto& session)");
    }
  }

  static void after_evaluation(void* hook, session_control& session, const std::span<const metric>& reported) {
    const auto metrics = watched_metrics<watches_of<Hook>>::pick(reported);
    if constexpr (requires { self(hook).after_evaluation(typed(session), *metrics); }) {
      if (metrics) self(hook).after_evaluation(typed(session), *metrics);
    } else {
      static_assert(callable,
                    "hookline: this hook's after_evaluation would never be called; declare it public, as "
                    "after_evaluation(auto& session, const auto& metrics)");
    }
  }

  static void before_save(void* hook, session_control& session) {
    if constexpr (requires { self(hook).before_save(typed(session)); }) {
      self(hook).before_save(typed(session));
    } else {
      static_assert(callable,
                    "hookline: this hook's before_save would never be called; declare it public, as "
                    "before_save(auto& session)");
    }
  }

  static void after_save(void* hook, session_control& session) {
    if constexpr (requires { self(hook).after_save(typed(session)); }) {
      self(hook).after_save(typed(session));
    } else {
      static_assert(callable,
                    "hookline: this hook's after_save would never be called; declare it public, as "
                    "after_save(auto& session)");
    }
  }

  static void on_error(void* hook, session_control& session, const failure& what) {
    if constexpr (requires { self(hook).on_error(typed(session), what); }) {
      self(hook).on_error(typed(session), what);
    } else {
      static_assert(callable,
                    "hookline: this hook's on_error would never be called; declare it public, as "
                    "on_error(auto& session, const auto& error)");
    }
  }

  static void end(void* hook, session_control& session) {
    if constexpr (requires { self(hook).end(typed(session)); }) {
      self(hook).end(typed(session));
    } else {
      static_assert(callable,
                    "hookline: this hook's end would never be called; declare it public, as end(auto& session)");
    }
  }

 private:
  static constexpr bool callable = std::is_void_v<Hook>;  // False, but only once a branch that names it is compiled.
};

template <class Hook>
void add_state(hook_slot& slot, Hook& hook) {
  if constexpr (requires { state_ref{hook.state}; }) {
    slot.state.emplace(hook.state);
    if constexpr (requires { hook.state_name; }) {
      slot.state_name = hook.state_name;
    } else {
      slot.state_name = slot.name;
    }
  } else {
    static_assert(std::is_void_v<Hook>,
                  "hookline: this hook's state cannot be checkpointed; make it a public data member of a type that a "
                  "checkpoint can hold, such as a BOOST_HANA_DEFINE_STRUCT");
  }
}

template <class Session, class Hook>
[[nodiscard]] hook_slot make_slot(Hook& hook) {
  using callbacks = erased<Hook, Session>;
  hook_slot slot{const_cast<std::remove_const_t<Hook>*>(&hook), bare_type_name<Hook>(), hook_timer{sees_steps<Hook>}};

  if constexpr (declares_cadence<Hook>) {
    slot.cadence_of = [](const void* held) { return cadence{static_cast<const Hook*>(held)->cadence}; };
    if constexpr (declares_before_run<Hook>) slot.before_run = callbacks::before_run;
  } else if constexpr (declares_between_runs<Hook> || is_probe<Hook>) {
    slot.cadence_of = [](const void* /*held*/) { return cadence{every_steps{1}}; };
  }
  if constexpr (declares_begin<Hook>) slot.begin = callbacks::begin;
  if constexpr (declares_after_create_session<Hook>) slot.after_create_session = callbacks::after_create_session;
  if constexpr (declares_between_runs<Hook>) slot.between_runs = callbacks::between_runs;
  if constexpr (declares_after_evaluation<Hook>) slot.after_evaluation = callbacks::after_evaluation;
  if constexpr (declares_before_save<Hook>) slot.before_save = callbacks::before_save;
  if constexpr (declares_after_save<Hook>) slot.after_save = callbacks::after_save;
  if constexpr (declares_on_error<Hook>) slot.on_error = callbacks::on_error;
  if constexpr (declares_end<Hook>) slot.end = callbacks::end;
  if constexpr (declares_state<Hook>) add_state(slot, hook);
  if constexpr (std::derived_from<Hook, zone_sink>) slot.zones = &hook;
  if constexpr (std::derived_from<Hook, watch_sink>) slot.watches = &hook;
  slot.triggers_summaries = std::derived_from<Hook, summary_trigger>;
  return slot;
}

}  // namespace hookline::detail
