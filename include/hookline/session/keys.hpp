#pragma once

#include <hookline/support/config.hpp>
#include <hookline/tensor/traits.hpp>

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

namespace hookline {

// A template that passes a name on to a public type writes `keys<Name.text>`. If a type is first named as `keys<Name>`,
// nvcc before 13.2 turns each later `keys<"loss">` in the user's file into code that does not compile.

#ifndef HOOKLINE_NVCC

/// A string literal as a template argument.
template <std::size_t Size>
struct key_name {
  char text[Size]{};

  consteval key_name(const char (&literal)[Size]) {  // NOLINT(*-explicit-*)
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }

  [[nodiscard]] constexpr std::string_view view() const noexcept { return {text, Size - 1}; }
};

#else

/// A string literal as a template argument. nvcc cannot deduce an argument whose own type is deduced, so here all have
/// one size. That would not do for clang, which would print a misspelt key as numbers.
struct key_name {
  char text[128]{};

  template <std::size_t Size>
  constexpr key_name(const char (&literal)[Size]) {
    static_assert(Size <= sizeof text, "hookline: under nvcc a key has at most 127 bytes; shorten this one");
    for (std::size_t i = 0; i < Size && i < sizeof text; ++i) text[i] = literal[i];
  }

  [[nodiscard]] constexpr std::string_view view() const noexcept { return text; }
};

#endif

/// What `"loss"_k = value` makes. It refers to a variable, and holds a temporary.
template <key_name Name, class T>
struct keyed {
  T value;
};

/// The name of an output, a feed or a metric, known while compiling.
template <key_name Name>
struct key {
  static constexpr std::string_view name = Name.view();

  template <class T>
  [[nodiscard]] constexpr keyed<Name.text, T> operator=(T&& value) const {
    return {std::forward<T>(value)};
  }
};

namespace literals {

/// Makes a key, as in `"loss"_k`.
template <key_name Name>
[[nodiscard]] constexpr key<Name.text> operator""_k() noexcept {
  return {};
}

}  // namespace literals

// What a hook's `fetches` may be. Each says which outputs it wants, and which of those the step must have.

/// These outputs, which the step must have.
template <key_name... Names>
struct keys {
  using required = keys;
  using named_first = void(key<Names.text>...);  ///< So that a hook's own code may write `key<Name>`.
  static constexpr std::array<std::string_view, sizeof...(Names)> names{Names.view()...};

  template <key_name Name, class T = void>
  static constexpr bool wants = ((Name.view() == Names.view()) || ...);

  /// Whether no name is given twice.
  [[nodiscard]] static consteval bool are_distinct() {
    for (std::size_t i = 0; i != names.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (names[i] == names[j]) return false;
      }
    }
    return true;
  }
};

/// Those of these outputs that the step has.
template <key_name... Names>
struct keys_if_present : keys<Names.text...> {
  using required = keys<>;
};

/// Every output that the step has.
struct all_outputs {
  using required = keys<>;

  template <key_name Name, class T>
  static constexpr bool wants = true;
};

/// Every output that is a number, or a tensor that may turn out to hold just one.
struct scalar_outputs {
  using required = keys<>;

  template <key_name Name, class T>
  static constexpr bool wants = tensor<T> && !detail::contiguous_numbers<T>;
};

}  // namespace hookline
