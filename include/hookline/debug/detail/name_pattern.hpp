#pragma once

#include <hookline/debug/detail/step_tensors.hpp>
#include <hookline/support/detail/regex.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// A POSIX extended regular expression that must match from the start of a tensor's name, with or without its group.
class name_pattern {
 public:
  explicit name_pattern(std::string_view text) : regex_{compile(text)} {}

  [[nodiscard]] bool matches(std::string_view name) const {
    return regex_.matches_start_of(name) || regex_.matches_start_of(without_group(name));
  }

 private:
  [[nodiscard]] static regex compile(std::string_view text) {
    require_cheap(text);
    try {
      return regex{text};
    } catch (const error& invalid) {
      refuse(text, invalid.what());
    }
  }

  /// The limits keep matching quick, and groups shallow. What other dialects mean by `\d` or `{2}` is refused.
  static void require_cheap(std::string_view text) {
    constexpr std::size_t longest = 1000;
    constexpr std::size_t most_operators = 12;
    if (text.size() > longest) fail("a pattern may have {} characters, and this one has {}", longest, text.size());
    const auto is_one_of = [](std::string_view set, char letter) { return set.find(letter) != std::string_view::npos; };
    std::size_t operators = 0;
    bool is_escaped = false;
    for (const char letter : text) {
      if (std::exchange(is_escaped, !is_escaped && letter == '\\')) {
        if (is_one_of(R"(.[]()*+?{}|^$\)", letter)) continue;
        refuse(text, "a backslash may only escape an operator, so for a digit write [0-9]");
      }
      if (letter == '{') refuse(text, "counted repeats are not supported");
      if (is_one_of("*+?^$(", letter) && ++operators > most_operators) {
        refuse(text, fmt::format("it has more than {} repeats, groups and anchors", most_operators));
      }
    }
  }

  [[noreturn]] static void refuse(std::string_view text, std::string_view cause) {
    fail("'{}' is not a pattern: {}. Patterns are regular expressions, such as hidden|.*bias", printable(text), cause);
  }

  regex regex_;
};

}  // namespace hookline::detail
