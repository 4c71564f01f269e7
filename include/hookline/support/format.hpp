#pragma once

// The library's own messages. fmt::format compiles a checker for each list of argument types, which over hundreds of
// messages adds seconds to every user's build. So these take fmt's formats, and the check is made only where
// HOOKLINE_CHECK_FORMATS is defined, as it is for the linter.

#include <hookline/support/config.hpp>

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace hookline::detail {

#ifdef HOOKLINE_CHECK_FORMATS
template <class... Arguments>
struct checked_format {
  template <std::size_t Size>
  consteval checked_format(const char (&literal)[Size]) : text{literal} {  // NOLINT(*-explicit-*)
    static_cast<void>(fmt::format_string<const Arguments&...>{literal});
  }
  constexpr operator const char*() const noexcept { return text; }  // NOLINT(*-explicit-*)

  const char* text;
};
template <class... Arguments>
using format_for = std::type_identity_t<checked_format<Arguments...>>;
#else
template <class... Arguments>
using format_for = const char*;
#endif

/// Borrows a value for one message.
class format_argument {
 public:
  using for_fmt = fmt::format_args::format_arg;

  template <class T>
  format_argument(const T& value) noexcept  // NOLINT(*-explicit-*)
      : value_{static_cast<const void*>(&value)}, convert_{convert<T>} {}

  [[nodiscard]] for_fmt get() const { return convert_(value_); }

 private:
  template <class T>
  static for_fmt convert(const void* value) {
    return fmt::format_args{fmt::make_format_args(*static_cast<const T*>(value))}.get(0);
  }

  const void* value_;
  for_fmt (*convert_)(const void*);
};

using format_arguments = std::initializer_list<format_argument>;

inline constexpr std::size_t max_format_arguments = 8;

[[nodiscard, gnu::noinline]] inline std::string formatted_from(const char* format, format_arguments arguments) {
  std::array<format_argument::for_fmt, max_format_arguments> converted;
  int count = 0;
  for (const auto& argument : arguments) converted.at(count++) = argument.get();
  return fmt::vformat(format, fmt::format_args{converted.data(), count});
}

template <class... Arguments>
[[nodiscard]] std::string formatted(format_for<Arguments...> format, const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) <= max_format_arguments);
  return formatted_from(format, {arguments...});
}

}  // namespace hookline::detail
