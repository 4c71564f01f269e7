#pragma once

#include <hookline/support/config.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>

namespace hookline {

/// A number of steps, files or threads. It takes any integer type, in braces too, where a plain one would be narrowed.
class count {
 public:
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr count(T value) noexcept : value_{static_cast<std::int64_t>(value)} {  // NOLINT(*-explicit-*)
    if (value > 0 && value_ < 0) value_ = std::numeric_limits<std::int64_t>::max();
  }

  constexpr operator std::int64_t() const noexcept { return value_; }  // NOLINT(*-explicit-*)

  /// The number, after checking it. `what` names it in the error.
  [[nodiscard]] constexpr std::int64_t at_least(std::int64_t least, std::string_view what) const {
    if (value_ < least) refuse(least, what);
    return value_;
  }

 private:
  [[noreturn]] void refuse(std::int64_t least, std::string_view what) const;

  std::int64_t value_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/count.ipp>
#endif
