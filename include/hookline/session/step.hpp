#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/hook.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <source_location>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

/// A step as `before_run` sees it, when nothing has been fed yet.
template <class Session>
class basic_step {
 public:
  basic_step(Session& session, std::int64_t number) noexcept : session_{&session}, number_{number} {}

  /// The global step that this step reaches: 1, 2, ...
  [[nodiscard]] std::int64_t number() const noexcept { return number_; }
  [[nodiscard]] Session& session() const noexcept { return *session_; }

  /// Ends the run after this step. Every hook still sees the step.
  void request_stop() const noexcept { session_->request_stop(); }
  void request_save() const noexcept { session_->request_save(); }

  /// Records on the steps where the summary saver is due, and does nothing on the others.
  [[nodiscard]] auto summary() const noexcept {
    return session_->summary_if(session_->is_recording_summaries(), number_);
  }
  /// Records on a cadence of its own, for data too bulky for the usual one.
  [[nodiscard]] auto summary(every_steps when) const noexcept {
    return session_->summary_if(when.includes(number_), number_);
  }

 protected:
  Session* session_;
  std::int64_t number_;
};

namespace detail {

template <class T>
concept lazy = !tensor<T> && std::invocable<T&>;

template <class T>
[[nodiscard]] constexpr decltype(auto) evaluate(T&& value) {
  if constexpr (lazy<T>) {
    return value();
  } else {
    return std::forward<T>(value);
  }
}

/// An output that no hook ever fetches.
struct unfetched {};

struct [[maybe_unused]] no_zone {};

/// Returns what the hook feeds, which may be nothing.
template <class Hook, class Session>
[[nodiscard, gnu::always_inline]] inline auto call_before_run(Hook& hook, Session& session, std::int64_t number) {
  basic_step<Session> step{session, number};
  if constexpr (!requires { hook.before_run(step); }) {
    static_assert(
        std::is_void_v<Hook>,
        "hookline: this hook's before_run would never be called; declare it public, as before_run(auto& step)");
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

template <class Hook, class Step, class Outputs>
[[gnu::always_inline]] inline void call_after_run(Hook& hook, Step& step, const Outputs& outputs) {
  const fetched_values<fetches_of<Hook>, Outputs> values{outputs};
  if constexpr (requires { hook.after_run(step, values); }) {
    try {
      hook.after_run(step, values);
    } catch (const end_of_input&) {
      refuse_end_of_input(bare_type_name<Hook>());
    }
  } else {
    static_assert(std::is_void_v<Hook>,
                  "hookline: this hook's after_run would never be called; declare it public, as "
                  "after_run(auto& step, const auto& values)");
  }
}

template <class T>
[[gnu::noinline]] void show_to(const std::vector<watch_sink*>& sinks, std::string_view name, const T& value,
                               std::source_location where) {
  const auto is_interested = [name](const watch_sink* sink) { return sink->wants_tensor(name); };
  if (std::none_of(sinks.begin(), sinks.end(), is_interested)) return;
  const auto& evaluated = evaluate(value);
  const auto host = host_tensor::of(evaluated);
  for (auto* sink : sinks) {
    if (is_interested(sink)) sink->watch_tensor(name, host.view(), where);
  }
}

}  // namespace detail

/// What the step function and `after_run` receive. It is two words and the feeds, so it lives in registers.
template <class Session, class Feeds, class... Hooks>
class step_context : public basic_step<Session> {
 public:
  static constexpr bool has_profiler = (std::derived_from<Hooks, zone_sink> || ...);
  static constexpr bool has_debugger = (std::derived_from<Hooks, watch_sink> || ...);

  step_context(Session& session, std::int64_t number, Feeds fed)
      : basic_step<Session>{session, number}, feeds_{std::move(fed)} {}

  /// The value that a hook fed under this key.
  template <key_name Name>
  [[nodiscard]] const auto& operator[](key<Name> wanted) const noexcept {
    if constexpr (Feeds::contains(key<Name>{})) {
      return feeds_[wanted];
    } else {
      static_assert(Feeds::contains(key<Name>{}),
                    "hookline: the step reads a key that no hook feeds; add a hook whose before_run returns it in "
                    "hookline::feeds(...), or correct the key");
      return detail::placeholder;
    }
  }
  auto operator[](const std::convertible_to<std::string_view> auto& name) const { return feeds_[name]; }

  [[nodiscard]] const Feeds& feeds() const noexcept { return feeds_; }

  /// What the step returns. A callable is called here, once, if a due hook fetches it. It must not change the state.
  template <key_name... Names, class... Ts>
  [[nodiscard, gnu::always_inline]] auto outputs(keyed<Names, Ts>... values) const {
    if constexpr (detail::are_distinct<Names...>()) {
      return keyed_values<keyed<Names, decltype(output<Names>(std::declval<Ts>()))>...>{
          {output<Names>(std::forward<Ts>(values.value))}...};
    } else {
      static_assert(detail::are_distinct<Names...>(), "hookline: a key is output twice; rename or remove one");
      return keyed_values<>{};
    }
  }

  /// Times the scope that holds the result, on any thread, in the steps where a profiler is due.
  [[nodiscard, gnu::always_inline]] auto trace([[maybe_unused]] std::string_view name) const {
    if constexpr (has_profiler) {
      return this->session_->trace(name);
    } else {
      return detail::no_zone{};
    }
  }

  /// Shows a tensor, or what a callable returns, to the debuggers that are due. They copy it there and then.
  template <class T>
    requires tensor<T> || detail::lazy<const T>
  [[gnu::always_inline]] void watch(
      [[maybe_unused]] std::string_view name, [[maybe_unused]] const T& value,
      [[maybe_unused]] std::source_location where = std::source_location::current()) const {
    if constexpr (has_debugger) {
      if (!this->session_->is_watching()) [[likely]] {
        return;
      }
      // A number is copied here, so that quiet steps need not keep it in memory.
      using passed = std::conditional_t<std::is_arithmetic_v<T>, T, const T&>;
      detail::show_to(this->session_->watch_sinks(), name, static_cast<passed>(value), where);
    }
  }

  /// Makes this step reach another global step, as a replica does that has fallen behind.
  void jump_to(std::int64_t number) noexcept { this->number_ = number; }

 private:
  template <key_name Name, class T>
  [[nodiscard, gnu::always_inline]] auto output(T&& value) const {
    using result = detail::owned<decltype(detail::evaluate(std::declval<T>()))>;
    constexpr bool always =
        ((!detail::declares_cadence<Hooks> && detail::fetches_of<Hooks>::template wants<Name, result>) || ...);
    constexpr bool ever = (detail::fetches_of<Hooks>::template wants<Name, result> || ...);

    if constexpr (always || std::is_arithmetic_v<std::remove_reference_t<T>>) {
      return detail::own(detail::evaluate(std::forward<T>(value)));
    } else if constexpr (ever) {
      if (this->session_->some_hook_is_armed()) [[unlikely]] {
        if (std::size_t place = 0; (fetches_now<Hooks, Name, result>(place++) || ...)) {
          return detail::sometimes<result>{detail::own(detail::evaluate(std::forward<T>(value)))};
        }
      }
      return detail::sometimes<result>{};
    } else {
      return detail::unfetched{};
    }
  }

  template <class Hook, key_name Name, class Result>
  [[nodiscard, gnu::always_inline]] bool fetches_now([[maybe_unused]] std::size_t place) const {
    if constexpr (!detail::fetches_of<Hook>::template wants<Name, Result>) {
      return false;
    } else if constexpr (const auto& slot = this->session_->slot_at(place); detail::narrows_fetches<Hook>) {
      return slot.timer.is_armed() && static_cast<const Hook*>(slot.hook)->fetches_now(Name.view());
    } else {
      return slot.timer.is_armed();
    }
  }

  [[no_unique_address]] Feeds feeds_;
};

}  // namespace hookline
