#pragma once

#include <hookline/support/config.hpp>
#include <hookline/tensor/traits.hpp>

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

namespace hookline {

/// A string literal as a template argument.
template <std::size_t Size>
struct key_name {
  char text[Size]{};

  consteval key_name(const char (&literal)[Size]) {  // NOLINT(*-explicit-*)
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }

  [[nodiscard]] constexpr std::string_view view() const noexcept { return {text, Size - 1}; }
};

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
  [[nodiscard]] constexpr keyed<Name, T> operator=(T&& value) const {
    return {std::forward<T>(value)};
  }
};

namespace literals {

/// Makes a key, as in `"loss"_k`.
template <key_name Name>
[[nodiscard]] constexpr key<Name> operator""_k() noexcept {
  return {};
}

}  // namespace literals

// What a hook's `fetches` may be. Each says which outputs it wants, and which of those the step must have.

/// These outputs, which the step must have.
template <key_name... Names>
struct keys {
  using required = keys;
  static constexpr std::array<std::string_view, sizeof...(Names)> names{Names.view()...};

  template <key_name Name, class T = void>
  static constexpr bool wants = ((Name.view() == Names.view()) || ...);

  /// Whether no name is given twice.
  [[nodiscard]] static consteval bool are_distinct() {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (names[i] == names[j]) return false;
      }
    }
    return true;
  }
};

/// Those of these outputs that the step has.
template <key_name... Names>
struct keys_if_present : keys<Names...> {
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
