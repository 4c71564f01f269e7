#pragma once

// The hook contract: what a hook declares, how each callback is called, and the mistakes that must not compile.

#include <hookline/session/cadence.hpp>
#include <hookline/session/detail/hook_keys.hpp>
#include <hookline/session/detail/type_name.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/probes.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <string_view>
#include <type_traits>

namespace hookline {

/// A hook that runs only where `is_chief` is true.
template <class Hook>
struct chief_only {
  Hook hook;
};

template <class Hook>
chief_only(Hook) -> chief_only<Hook>;

namespace detail {

class core;

/// Only the step and before_run feed training, so only they can end its input.
[[noreturn]] void refuse_end_of_input(std::string_view hook);

// Each callback is one descriptor: its name, a test for that name, and how it is called. A callback that is declared
// and cannot be called does not compile. To add one, describe it, list it in `callbacks`, and call it from the core.
namespace callback {

/// Once, before the state is restored.
struct begin {
  struct name {
    int begin;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::begin; };

  template <class Hook>
  static void call(Hook& hook, [[maybe_unused]] auto& session) {
    if constexpr (requires { hook.begin(session); }) {
      hook.begin(session);
    } else if constexpr (requires { hook.begin(); }) {
      hook.begin();
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's begin would never be called; declare it public, as "
                    "begin()");
    }
  }
};

/// Once the state is restored or fresh, and again after each recovery.
struct after_create_session {
  struct name {
    int after_create_session;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::after_create_session; };

  template <class Hook>
  static void call(Hook& hook, auto& session) {
    if constexpr (requires { hook.after_create_session(session, session.coordinator()); }) {
      hook.after_create_session(session, session.coordinator());
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's after_create_session would never be called; declare it public, as "
                    "after_create_session(auto& session, auto& coord)");
    }
  }
};

/// Before each step on which the hook is due. It returns what the hook feeds, which may be nothing.
struct before_run {
  struct name {
    int before_run;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::before_run; };
  using argument = core*;

  template <class Hook>
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] static auto call(Hook& hook, auto step) {
    if constexpr (!requires { hook.before_run(step); }) {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's before_run would never be called; declare it public, as "
                    "before_run(auto& step)");
      return keyed_values<>{};
    } else if constexpr (std::is_void_v<decltype(hook.before_run(step))>) {
      hook.before_run(step);
      return keyed_values<>{};
    } else if constexpr (is_keyed_values<decltype(hook.before_run(step))>) {
      return hook.before_run(step);
    } else {
      static_assert(std::is_void_v<Hook>, "hookline: before_run must return nothing, or hookline::feeds(...)");
      return keyed_values<>{};
    }
  }
};

/// After each step on which the hook is due, with the outputs that it fetches.
struct after_run {
  struct name {
    int after_run;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::after_run; };

  template <class Hook, class Outputs>
  [[HOOKLINE_ALWAYS_INLINE]] static void call(Hook& hook, auto& step, const Outputs& outputs) {
    const fetched_values<fetches_of<Hook>, Outputs> values{outputs};
    if constexpr (requires { hook.after_run(step, values); }) {
      try {
        hook.after_run(step, values);
      } catch (const end_of_input&) {
        refuse_end_of_input(bare_type_name<Hook>);
      }
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's after_run would never be called; declare it public, as "
                    "after_run(auto& step, const auto& values)");
    }
  }
};

/// At each boundary where the hook is due.
struct between_runs {
  struct name {
    int between_runs;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::between_runs; };

  template <class Hook>
  static void call(Hook& hook, auto& session) {
    if constexpr (requires { hook.between_runs(session); }) {
      hook.between_runs(session);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's between_runs would never be called; declare it public, as "
                    "between_runs(auto& session)");
    }
  }
};

/// When an evaluation has reported the keys that the hook watches.
struct after_evaluation {
  struct name {
    int after_evaluation;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::after_evaluation; };

  template <class Hook>
  static void call(Hook& hook, auto& session, const reported_metrics& reported) {
    const auto metrics = pick_metrics(watches_of<Hook>{}, reported);
    if constexpr (requires { hook.after_evaluation(session, *metrics); }) {
      if (metrics) hook.after_evaluation(session, *metrics);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's after_evaluation would never be called; declare it public, as "
                    "after_evaluation(auto& session, const auto& metrics)");
    }
  }
  using argument = reported_metrics;
};

/// Before the state is copied for a checkpoint.
struct before_save {
  struct name {
    int before_save;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::before_save; };

  template <class Hook>
  static void call(Hook& hook, auto& session) {
    if constexpr (requires { hook.before_save(session); }) {
      hook.before_save(session);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's before_save would never be called; declare it public, as "
                    "before_save(auto& session)");
    }
  }
};

/// Once that checkpoint is durable.
struct after_save {
  struct name {
    int after_save;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::after_save; };

  template <class Hook>
  static void call(Hook& hook, auto& session) {
    if constexpr (requires { hook.after_save(session); }) {
      hook.after_save(session);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's after_save would never be called; declare it public, as "
                    "after_save(auto& session)");
    }
  }
};

/// When a step or a hook has thrown.
struct on_error {
  struct name {
    int on_error;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::on_error; };

  template <class Hook>
  static void call(Hook& hook, auto& session, const failure& what) {
    if constexpr (requires { hook.on_error(session, what); }) {
      hook.on_error(session, what);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's on_error would never be called; declare it public, as "
                    "on_error(auto& session, const auto& error)");
    }
  }
  using argument = failure;
};

/// When the run ends without an error, after the final save.
struct end {
  struct name {
    int end;
  };
  template <class Probe>
  static constexpr bool is_ambiguous_in = !requires { &Probe::end; };

  template <class Hook>
  static void call(Hook& hook, auto& session) {
    if constexpr (requires { hook.end(session); }) {
      hook.end(session);
    } else {
      static_assert(std::is_void_v<Hook>,
                    "hookline: this hook's end would never be called; declare it public, as "
                    "end(auto& session)");
    }
  }
};

}  // namespace callback

template <class... Callbacks>
struct callback_list {
  static constexpr std::size_t size = sizeof...(Callbacks);

  template <class Callback>
  [[nodiscard]] static consteval std::size_t index_of() {
    std::size_t index = 0;
    static_cast<void>(((std::same_as<Callback, Callbacks> || (++index, false)) || ...));
    return index;
  }

  /// A name is ambiguous in this exactly when the hook declares it, whatever its signature or access.
  template <class Hook>
  struct probe : std::remove_const_t<Hook>, Callbacks::name... {};

  template <class Hook>
  static constexpr bool is_any_declared_by = (Callbacks::template is_ambiguous_in<probe<Hook>> || ...);
};

using callbacks = callback_list<callback::begin, callback::after_create_session, callback::before_run,
                                callback::after_run, callback::between_runs, callback::after_evaluation,
                                callback::before_save, callback::after_save, callback::on_error, callback::end>;

template <class Hook, class Callback>
concept declares = Callback::template is_ambiguous_in<callbacks::probe<Hook>>;

// The rest of the contract is found in the same way.
struct member_names {
  int cadence, state, state_name, state_arguments, fetches, fetches_now, watches;
};
template <class Hook>
struct member_probe : std::remove_const_t<Hook>, member_names {};

template <class Hook>
concept declares_cadence = !requires { &member_probe<Hook>::cadence; };
template <class Hook>
concept declares_state = !requires { &member_probe<Hook>::state; };
template <class Hook>
concept declares_fetches = !requires { &member_probe<Hook>::fetches; };
template <class Hook>
concept declares_fetches_now = !requires { &member_probe<Hook>::fetches_now; };
template <class Hook>
concept declares_watches = !requires { &member_probe<Hook>::watches; };
template <class Hook>
concept declares_state_name = !requires { &member_probe<Hook>::state_name; };
template <class Hook>
concept declares_state_arguments = !requires { &member_probe<Hook>::state_arguments; };

template <class Hook>
concept is_probe = std::derived_from<Hook, zone_sink> || std::derived_from<Hook, watch_sink> ||
                   std::derived_from<Hook, summary_trigger>;

template <class Hook>
concept narrows_fetches = requires(const Hook& hook, std::string_view output) { hook.fetches_now(output); };

template <class Hook>
concept sees_steps = declares<Hook, callback::before_run> || declares<Hook, callback::after_run> || is_probe<Hook>;

template <class Hook>
concept has_a_callback = callbacks::is_any_declared_by<Hook> || is_probe<Hook>;

/// Checks what can be checked from the type alone. Each later check runs only if this one passes, so that a mistake
/// gives one error.
template <class Hook>
[[nodiscard]] consteval bool check_hook() {
  if constexpr (!std::is_class_v<Hook>) {
    static_assert(std::is_class_v<Hook>, "hookline: a hook must be a class; pass it by value or by std::ref");
    return false;
  } else if constexpr (std::is_final_v<Hook>) {
    static_assert(!std::is_final_v<Hook>,
                  "hookline: a final hook hides callbacks that would never be called; remove `final`");
    return false;
  } else {
    constexpr bool cadence_is_usable = !declares_cadence<Hook> || requires(const Hook& hook) { cadence{hook.cadence}; };
    constexpr bool fetches_is_usable = !declares_fetches<Hook> || requires { typename Hook::fetches::required; };
    constexpr bool fetches_now_is_usable = !declares_fetches_now<Hook> || narrows_fetches<Hook>;
    constexpr bool watches_is_usable =
        !declares<Hook, callback::after_evaluation> || !declares_watches<Hook> || requires { typename Hook::watches; };
    constexpr bool state_name_is_usable =
        !declares_state_name<Hook> || requires(Hook& hook) { std::string_view{hook.state_name}; };
    constexpr bool state_arguments_is_usable =
        !declares_state_arguments<Hook> || requires(Hook& hook) { std::string_view{hook.state_arguments}; };
    static_assert(has_a_callback<Hook>,
                  "hookline: this hook has no callback; give it one, such as after_run(auto& step, const auto& "
                  "values), or check the spelling");
    static_assert(cadence_is_usable,
                  "hookline: this hook's cadence would be ignored; make it a public member that is an every_steps, "
                  "an every or a cadence");
    static_assert(fetches_is_usable,
                  "hookline: this hook's fetches would be ignored; declare it public, as `using fetches = "
                  "hookline::keys<...>`");
    static_assert(fetches_now_is_usable,
                  "hookline: this hook's fetches_now would be ignored; declare it public, as `bool "
                  "fetches_now(std::string_view key) const`");
    static_assert(watches_is_usable,
                  "hookline: this hook's watches would be ignored; declare it public, as `using watches = "
                  "hookline::keys<...>`");
    static_assert(state_name_is_usable,
                  "hookline: this hook's state_name would be ignored; make it a public data member that is a string");
    static_assert(
        state_arguments_is_usable,
        "hookline: this hook's state_arguments would be ignored; make it a public data member that is a string");
    return has_a_callback<Hook> && cadence_is_usable && fetches_is_usable && fetches_now_is_usable &&
           watches_is_usable && state_name_is_usable && state_arguments_is_usable;
  }
}

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/hook.ipp>
#endif
