#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/hook.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/session/session.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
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
  basic_step(detail::core& run, std::int64_t number) noexcept : core_{&run}, number_{number} {}

  /// The global step that this step reaches: 1, 2, ...
  [[nodiscard]] std::int64_t number() const noexcept { return number_; }

  /// The session that is taking the step.
  [[nodiscard]] Session& session() const noexcept { return *static_cast<Session*>(core_->hooks.session()); }

  /// Ends the run after this step. Every hook still sees the step.
  void request_stop() const noexcept { core_->status.request_stop(); }

  /// Saves a checkpoint after this step.
  void request_save() const noexcept { core_->request_save(); }

  /// Says how many examples, or tokens, the next gradients are the mean of. Replicas weight them by that, and give
  /// those of none no weight. A session that reads `shuffled_batches` knows their examples already.
  void set_part_size(count size) const {
    core_->status.batch.size = static_cast<double>(size.at_least(0, "a part's size"));
  }

  /// Writes summaries on the steps where the summary saver is due, and does nothing on the others.
  [[nodiscard]] auto summary() const noexcept { return summary_if(core_->schedule.records_summaries()); }

  /// Writes summaries on a cadence of its own, for data too bulky for the usual one.
  [[nodiscard]] auto summary(every_steps when) const noexcept {
    return summary_if(when.at_pace(core_->schedule.pace()).includes(number_));
  }

 protected:
  detail::core* core_;
  std::int64_t number_;

 private:
  [[nodiscard]] summary_recorder<typename Session::writer_type> summary_if(
      [[maybe_unused]] bool is_due) const noexcept {
    if constexpr (std::same_as<typename Session::writer_type, null_writer>) {
      return {nullptr, number_};
    } else {
      if (!is_due) [[likely]] {
        return {nullptr, number_};
      }
      // A step that calls the step function several times writes each summary once.
      return {core_->status.batch.awaits_update ? nullptr : &core_->writer, number_};
    }
  }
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

template <class T>
[[HOOKLINE_NOINLINE]] void show_to(const std::vector<watch_sink*>& sinks, std::string_view name, const T& value,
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

  step_context(detail::core& run, std::int64_t number, Feeds fed)
      : basic_step<Session>{run, number}, feeds_{std::move(fed)} {}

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

  /// All that the hooks fed.
  [[nodiscard]] const Feeds& feeds() const noexcept { return feeds_; }

  /// The feeds, for a further call of the step function within the same step.
  [[nodiscard]] Feeds take_feeds() { return std::move(feeds_); }

  /// What the step returns. A callable is called here, once, if a due hook fetches it. It must not change the state.
  template <key_name... Names, class... Ts>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): those that can be moved from are.
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] auto outputs(keyed<Names, Ts>... values) const {
    if constexpr (keys<Names.text...>::are_distinct()) {
      return keyed_values<keyed<Names, decltype(output<Names>(std::declval<Ts>()))>...>{
          {output<Names>(std::forward<Ts>(values.value))}...};
    } else {
      static_assert(keys<Names.text...>::are_distinct(), "hookline: a key is output twice; rename or remove one");
      return keyed_values<>{};
    }
  }

  /// Times the scope that holds the result, on any thread, in the steps where a profiler is due.
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] auto trace([[maybe_unused]] std::string_view name) const {
    if constexpr (has_profiler) {
      return trace_zone{this->core_->schedule.zones(), name};
    } else {
      return detail::no_zone{};
    }
  }

  /// Shows a tensor, or what a callable returns, to the debuggers that are due. They copy it there and then.
  template <class T>
    requires tensor<T> || detail::lazy<const T>
  [[HOOKLINE_ALWAYS_INLINE]] void watch(
      [[maybe_unused]] std::string_view name, [[maybe_unused]] const T& value,
      [[maybe_unused]] std::source_location where = std::source_location::current()) const {
    if constexpr (has_debugger) {
      if (!this->core_->schedule.is_watching()) [[likely]] {
        return;
      }
      // A number is copied here, so that quiet steps need not keep it in memory.
      using passed = std::conditional_t<std::is_arithmetic_v<T>, T, const T&>;
      detail::show_to(this->core_->schedule.watches(), name, static_cast<passed>(value), where);
    }
  }

  /// Makes this step reach another global step, as a replica does that has fallen behind. If that is the
  /// step already reached, the step function is called again, with the same feeds, and hooks see all
  /// those calls as one step.
  void jump_to(std::int64_t number) noexcept { this->number_ = number; }

 private:
  template <class Hook, key_name Name, class Result>
  static constexpr bool wants = detail::fetches_of<Hook>::template wants<Name, Result>;

  template <key_name Name, class T>
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] auto output(T&& value) const {
    using result = owned<decltype(detail::evaluate(std::declval<T>()))>;
    constexpr bool always =
        ((wants<Hooks, Name, result> && !detail::declares_cadence<Hooks> && !detail::narrows_fetches<Hooks>) || ...);
    constexpr bool ever = (wants<Hooks, Name, result> || ...);

    if constexpr (always || std::is_arithmetic_v<std::remove_reference_t<T>>) {
      return to_owned(detail::evaluate(std::forward<T>(value)));
    } else if constexpr (ever) {
      constexpr bool is_tracked = !std::is_default_constructible_v<result> ||
                                  ((wants<Hooks, Name, result> && detail::narrows_fetches<Hooks>) || ...);
      constexpr bool asks_on_every_step = ((wants<Hooks, Name, result> && !detail::declares_cadence<Hooks>) || ...);
      if (asks_on_every_step || this->core_->schedule.is_any_armed()) [[unlikely]] {
        if (std::size_t place = 0; (fetches_now<Hooks, Name, result>(place++) || ...)) {
          if constexpr (is_tracked) {
            return detail::if_computed<result>{to_owned(detail::evaluate(std::forward<T>(value))), true};
          } else {
            return detail::sometimes<result>{to_owned(detail::evaluate(std::forward<T>(value)))};
          }
        }
      }
      return std::conditional_t<is_tracked, detail::if_computed<result>, detail::sometimes<result>>{};
    } else {
      return detail::unfetched{};
    }
  }

  template <class Hook, key_name Name, class Result>
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] bool fetches_now([[maybe_unused]] std::size_t place) const {
    if constexpr (!wants<Hook, Name, Result>) {
      return false;
    } else if constexpr (const auto& schedule = this->core_->schedule; detail::narrows_fetches<Hook>) {
      const auto* hook = static_cast<const Hook*>(schedule.hook_at(place));  // Null if it is only the chief's.
      return (detail::declares_cadence<Hook> ? schedule.is_armed(place) : hook != nullptr) &&
             hook->fetches_now(Name.view());
    } else {
      return schedule.is_armed(place);
    }
  }

  [[no_unique_address]] Feeds feeds_;
};

namespace detail {

/// A step that no function's scope holds, with the zone that times it.
template <class Step>
struct timed_step {
  timed_step(core& run, std::int64_t number, auto fed) : step{run, number, std::move(fed)} {}

  Step step;
  decltype(std::declval<Step&>().trace("")) zone = step.trace("step");
};

}  // namespace detail

}  // namespace hookline
