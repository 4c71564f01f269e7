#pragma once

#include <hookline/session/detail/held_hook.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace hookline::detail {

enum class called : std::uint8_t { not_at_all, when_armed, on_every_step };

template <class Hook>
concept joins_replicas = Hook::joins_replicas;

/// How the loop calls each hook's before_run and after_run. Hooks that run on every step are inlined, and each stretch
/// of periodic hooks between them sits behind one test.
template <class... Held>
struct call_plan {
  using calls = std::array<called, sizeof...(Held)>;

  template <class Hook>
  static constexpr called how = declares_cadence<Hook> ? called::when_armed : called::on_every_step;

  static constexpr calls before_run{
      (declares<unwrapped<Held>, callback::before_run> ? how<unwrapped<Held>> : called::not_at_all)...};
  static constexpr calls after_run{
      (declares<unwrapped<Held>, callback::after_run> ? how<unwrapped<Held>> : called::not_at_all)...};
  static constexpr std::array<bool, sizeof...(Held)> is_chief_only{detail::is_chief_only<Held>...};

  static constexpr bool has_profiler = (std::derived_from<unwrapped<Held>, zone_sink> || ...);

  static constexpr bool has_replicas = (joins_replicas<unwrapped<Held>> || ...);

  /// The first hook from this one on that runs on every step, or the number of hooks.
  [[nodiscard]] static constexpr std::size_t first_inlined(const calls& hooks, std::size_t first) {
    while (first < hooks.size() && hooks[first] != called::on_every_step) ++first;
    return first;
  }

  [[nodiscard]] static constexpr bool any(const calls& hooks, std::size_t first, std::size_t last) {
    while (first < last && hooks[first] == called::not_at_all) ++first;
    return first < last;
  }
};

}  // namespace hookline::detail
