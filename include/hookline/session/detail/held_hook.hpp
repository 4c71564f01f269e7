#pragma once

// A session holds a hook by value, by std::ref or in a chief_only.

#include <hookline/session/hook.hpp>

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

namespace hookline::detail {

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

}  // namespace hookline::detail
