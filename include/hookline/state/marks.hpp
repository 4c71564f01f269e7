#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace hookline {
namespace detail {

enum class mark : std::uint16_t {
  resizable = 1,
  may_hold_nan = 2,
  per_replica = 4,
  hyperparameter = 8,
  fixed = 16,
  own_copy = 32,
  changes_at_any_time = 64,  ///< No fence stands before its changes.
  random = 128,              ///< The state of a random engine.
  averaged = 256,            ///< The state is walked as gradients, which replicas are about to average.
  raw_engines = 512,         ///< A random engine's entry is its memory, which only this process can read.
};

/// A number or an enum with a mark. It converts to and from its value.
template <class T, mark Mark>
class marked {
 public:
  constexpr marked() = default;
  constexpr marked(T value) : value_{value} {}  // NOLINT(*-explicit-*): it stands in for the value.

  [[nodiscard]] constexpr T& get() noexcept { return value_; }
  [[nodiscard]] constexpr const T& get() const noexcept { return value_; }
  constexpr operator T&() noexcept { return value_; }              // NOLINT(*-explicit-*)
  constexpr operator const T&() const noexcept { return value_; }  // NOLINT(*-explicit-*)

  // The built-in assignments do not look for a conversion on their left.
  constexpr T& operator+=(auto other) { return value_ = static_cast<T>(value_ + promoted(other)); }
  constexpr T& operator-=(auto other) { return value_ = static_cast<T>(value_ - promoted(other)); }
  constexpr T& operator*=(auto other) { return value_ = static_cast<T>(value_ * promoted(other)); }
  constexpr T& operator/=(auto other) { return value_ = static_cast<T>(value_ / promoted(other)); }

 private:
  /// The usual conversion, spelt out so that `rate /= 2` gives no warning.
  static constexpr auto promoted(auto other) { return static_cast<decltype(T{} + other)>(other); }

  T value_{};
};

/// A class with a mark. It is that class, by inheritance.
template <class T, mark Mark>
  requires std::is_class_v<T>
class marked<T, Mark> : public T {
 public:
  using T::T;
  constexpr marked()
    requires std::is_default_constructible_v<T>
      : T() {}
  constexpr marked(T unmarked) : T(std::move(unmarked)) {}  // NOLINT(*-explicit-*): it stands in for the value.

  [[nodiscard]] constexpr T& get() noexcept { return *this; }
  [[nodiscard]] constexpr const T& get() const noexcept { return *this; }
};

}  // namespace detail

// Each of these is used as the T that it wraps, gives that T from get(), and applies to all that the T holds.

/// A member whose containers take the saved size, where others must match it.
template <class T>
using resizable = detail::marked<T, detail::mark::resizable>;

/// A member that a session saves even when it holds a NaN.
template <class T>
using may_hold_nan = detail::marked<T, detail::mark::may_hold_nan>;

/// A member that is each replica's own, such as its random engine or its place in the data.
template <class T>
using per_replica = detail::marked<T, detail::mark::per_replica>;

/// A member that your program sets and training may change, such as a learning rate. A relaunch restores it, unless the
/// program now starts it at another value, which then takes effect.
template <class T>
using hyperparameter = detail::marked<T, detail::mark::hyperparameter>;

}  // namespace hookline
