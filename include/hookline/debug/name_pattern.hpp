#pragma once

#include <hookline/debug/debug_tensor.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>

#include <regex.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// A POSIX extended regular expression that must match from the start of a tensor's name, with or without its group.
template <class IfUsed = void>
class name_pattern {
 public:
  explicit name_pattern(std::string_view text) {
    require_tame(text);
    auto compiled = std::make_unique<regex_t>();
    if (const int problem = ::regcomp(compiled.get(), std::string{text}.c_str(), REG_EXTENDED); problem != 0) {
      std::array<char, 100> cause{};
      ::regerror(problem, compiled.get(), cause.data(), cause.size());
      refuse(text, cause.data());
    }
    compiled_ = {compiled.release(), [](regex_t* done) {
                   ::regfree(done);
                   delete done;
                 }};
  }

  [[nodiscard]] bool matches(std::string_view name) const { return opens(name) || opens(without_group(name)); }

 private:
  [[nodiscard]] bool opens(std::string_view name) const {
    regmatch_t leftmost{};
    return ::regexec(compiled_.get(), std::string{name}.c_str(), 1, &leftmost, 0) == 0 && leftmost.rm_so == 0;
  }

  /// Counted repeats, back-references and heaps of repeats or anchors can cost regcomp minutes and gigabytes.
  static void require_tame(std::string_view text) {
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

  std::shared_ptr<regex_t> compiled_;
};

}  // namespace hookline::detail
