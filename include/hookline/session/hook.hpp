#pragma once

// The hook contract: what a hook declares, and the mistakes in it that must not compile.

#include <hookline/session/cadence.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/session/probes.hpp>

#include <concepts>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// A hook that runs only where `is_chief` is true.
template <class Hook>
struct chief_only {
  Hook hook;
};

template <class Hook>
chief_only(Hook) -> chief_only<Hook>;

namespace detail {

template <class Held>
inline constexpr bool is_chief_only = false;
template <class Hook>
inline constexpr bool is_chief_only<chief_only<Hook>> = true;
template <class Held>
inline constexpr bool is_chief_only<std::reference_wrapper<Held>> = is_chief_only<std::remove_const_t<Held>>;

/// The hook itself, out of any std::ref or chief_only.
template <class Held>
[[nodiscard]] constexpr auto& unwrap(Held& held) noexcept {
  using plain = std::remove_const_t<Held>;
  if constexpr (!std::same_as<std::unwrap_reference_t<plain>, plain>) {
    return unwrap(held.get());
  } else if constexpr (is_chief_only<plain>) {
    return unwrap(held.hook);
  } else {
    return held;
  }
}

template <class Held>
using unwrapped = std::remove_reference_t<decltype(unwrap(std::declval<Held&>()))>;

// A name is ambiguous in name_probe exactly when the hook declares it, whatever its signature or access.
struct contract_names {
  int begin, after_create_session, before_run, after_run, between_runs, after_evaluation, before_save, after_save,
      on_error, end, cadence, state, fetches;
};

template <class Hook>
struct name_probe : std::remove_const_t<Hook>, contract_names {};

// clang-format off
template <class H> concept declares_begin = !requires { &name_probe<H>::begin; };
template <class H> concept declares_after_create_session = !requires { &name_probe<H>::after_create_session; };
template <class H> concept declares_before_run = !requires { &name_probe<H>::before_run; };
template <class H> concept declares_after_run = !requires { &name_probe<H>::after_run; };
template <class H> concept declares_between_runs = !requires { &name_probe<H>::between_runs; };
template <class H> concept declares_after_evaluation = !requires { &name_probe<H>::after_evaluation; };
template <class H> concept declares_before_save = !requires { &name_probe<H>::before_save; };
template <class H> concept declares_after_save = !requires { &name_probe<H>::after_save; };
template <class H> concept declares_on_error = !requires { &name_probe<H>::on_error; };
template <class H> concept declares_end = !requires { &name_probe<H>::end; };
template <class H> concept declares_cadence = !requires { &name_probe<H>::cadence; };
template <class H> concept declares_state = !requires { &name_probe<H>::state; };
template <class H> concept declares_fetches = !requires { &name_probe<H>::fetches; };
// clang-format on

template <class Hook>
concept is_probe = std::derived_from<Hook, zone_sink> || std::derived_from<Hook, watch_sink> ||
                   std::derived_from<Hook, summary_trigger>;

template <class Hook>
concept narrows_fetches = requires(const Hook& hook, std::string_view output) { hook.fetches_now(output); };

template <class Hook>
concept sees_steps = declares_before_run<Hook> || declares_after_run<Hook> || is_probe<Hook>;

template <class Hook>
concept has_a_callback = sees_steps<Hook> || declares_begin<Hook> || declares_after_create_session<Hook> ||
                         declares_between_runs<Hook> || declares_after_evaluation<Hook> || declares_before_save<Hook> ||
                         declares_after_save<Hook> || declares_on_error<Hook> || declares_end<Hook>;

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
    static_assert(has_a_callback<Hook>,
                  "hookline: this hook has no callback; give it one, such as after_run(auto& step, const auto& "
                  "values), or check the spelling");
    static_assert(cadence_is_usable,
                  "hookline: this hook's cadence would be ignored; make it a public member that is an every_steps, "
                  "an every or a cadence");
    static_assert(fetches_is_usable,
                  "hookline: this hook's fetches would be ignored; declare it public, as `using fetches = "
                  "hookline::keys<...>`");
    return has_a_callback<Hook> && cadence_is_usable && fetches_is_usable;
  }
}

template <class Hook>
struct declared_keys {
  static auto fetches() {
    if constexpr (requires { typename Hook::fetches; }) {
      return typename Hook::fetches{};
    } else {
      return keys<>{};
    }
  }
  static auto watches() {
    if constexpr (requires { typename Hook::watches; }) {
      return typename Hook::watches{};
    } else {
      return keys<>{};
    }
  }
  static auto reports() {
    if constexpr (requires { typename Hook::reports; }) {
      return typename Hook::reports{};
    } else {
      return keys<>{};
    }
  }
};

template <class Hook>
using fetches_of = decltype(declared_keys<Hook>::fetches());
template <class Hook>
using watches_of = decltype(declared_keys<Hook>::watches());
template <class Hook>
using reports_of = decltype(declared_keys<Hook>::reports());

// These two take one key at a time, so that the compiler's note names it.

template <key_name Name, class Outputs>
consteval bool check_fetched_key() {
  static_assert(Outputs::contains(key<Name>{}),
                "hookline: a hook fetches a key that the step does not output; return it in step.outputs(...), or "
                "correct the key");
  return Outputs::contains(key<Name>{});
}

template <key_name Name, bool IsReported>
consteval bool check_watched_key() {
  static_assert(IsReported,
                "hookline: a hook watches a metric that no evaluation reports; return it from one, or correct the key");
  return IsReported;
}

template <class Outputs, key_name... Names>
[[nodiscard]] consteval bool check_fetches(keys<Names...> /*required*/) {
  return (check_fetched_key<Names, Outputs>() && ... && true);
}

template <class Reports, key_name... Names>
inline constexpr bool reports_all = (Reports::template wants<Names> && ...);

/// The number of hooks that report every one of these keys.
template <class Keys, class... Hooks>
inline constexpr int reporters = 0;
template <key_name... Names, class... Hooks>
inline constexpr int reporters<keys<Names...>, Hooks...> = (0 + ... + int{reports_all<reports_of<Hooks>, Names...>});

template <class... Hooks, key_name... Names>
consteval void check_watches(keys<Names...> /*watched*/) {
  if constexpr ((check_watched_key<Names, (reporters<keys<Names>, Hooks...> > 0)>() && ...) && sizeof...(Names) > 0) {
    static_assert(reporters<keys<Names...>, Hooks...> > 0,
                  "hookline: a hook watches metrics of different evaluations; have one evaluation report them all");
  }
}

/// Only the step and before_run feed training, so only they can end its input.
[[noreturn]] inline void refuse_end_of_input(std::string_view hook) {
  fail("the hook '{}' ran out of input", hook);
}

/// A type's name with no namespace and no template arguments, which is the part that compilers spell alike.
template <class T>
[[nodiscard]] consteval std::string_view bare_type_name() {
  std::string_view rest = __PRETTY_FUNCTION__;
  rest.remove_prefix(rest.find("T = ") + 4);
  if (rest.starts_with("const ")) rest.remove_prefix(6);
  std::size_t start = 0;
  std::size_t stop = 0;
  int depth = 0;
  for (std::size_t i = 0; depth > 0 || (rest[i] != ';' && rest[i] != ']'); ++i) {
    if (rest[i] == '<' || rest[i] == '(') ++depth;
    if (depth == 0 && rest[i] == ':') start = i + 1;
    if (depth == 0) stop = i + 1;
    if (rest[i] == '>' || rest[i] == ')') --depth;
  }
  return rest.substr(start, stop - start);
}

}  // namespace detail
}  // namespace hookline
