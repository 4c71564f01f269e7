#pragma once

#include <hookline/support/config.hpp>

#include <memory>
#include <string_view>

namespace hookline::detail {

/// A POSIX extended regular expression. Unlike a std::regex, it is quick to compile into a program.
class posix_regex {
 public:
  /// Throws an error, with the system's words for the cause, if the text is not such an expression.
  explicit posix_regex(std::string_view text);

  /// Whether it matches some start of the text, or all of it.
  [[nodiscard]] bool matches_start_of(std::string_view text) const;

 private:
  struct compiled;

  std::shared_ptr<const compiled> compiled_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/regex.ipp>
#endif
