#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <string_view>

namespace hookline::detail {

template <class T>
[[nodiscard]] consteval std::string_view parse_type_name() {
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

/// A type's name with no namespace and no template arguments, which is the part that compilers spell alike.
template <class T>
inline constexpr std::string_view bare_type_name = parse_type_name<T>();

}  // namespace hookline::detail
