#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace hookline::detail {

/// The length of the string or character literal that starts the text. A quote that is never closed counts as 1.
[[nodiscard]] consteval std::size_t literal_length(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[0]) return i + 1;
  }
  return 1;
}

/// Takes the signature of `parse_type_name`. It ends in "T = " and the type, or MSVC has the type in angle brackets.
[[nodiscard]] consteval std::string_view bare_name_in(std::string_view rest) {
  const std::string_view lead = rest.find("T = ") != std::string_view::npos ? "T = " : "parse_type_name<";
  rest.remove_prefix(rest.find(lead) + lead.size());
  for (const std::string_view word : {"const ", "struct ", "class "}) {
    if (rest.starts_with(word)) rest.remove_prefix(word.size());
  }
  std::size_t start = 0;
  std::size_t stop = 0;
  int depth = 0;
  for (std::size_t i = 0; i < rest.size() && (depth > 0 || (rest[i] != ';' && rest[i] != ']' && rest[i] != '>'));
       i += rest[i] == '"' || rest[i] == '\'' ? literal_length(rest.substr(i)) : 1) {
    if (rest[i] == '<' || rest[i] == '(') ++depth;
    if (depth == 0 && rest[i] == ':') start = i + 1;
    if (depth == 0) stop = i + 1;
    if (rest[i] == '>' || rest[i] == ')') --depth;
  }
  return rest.substr(start, stop - start);
}

template <class T>
[[nodiscard]] consteval std::string_view parse_type_name() {
  return bare_name_in(HOOKLINE_SIGNATURE);
}

/// A type's name with no namespace and no template arguments, which is the part that compilers spell alike.
template <class T>
inline constexpr std::string_view bare_type_name = parse_type_name<T>();

}  // namespace hookline::detail
