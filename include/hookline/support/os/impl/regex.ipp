#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/os/regex.hpp>

#include <regex.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

namespace hookline::detail {

struct posix_regex::compiled {
  explicit compiled(const std::string& text) {
    const int problem = ::regcomp(&expression, text.c_str(), REG_EXTENDED);
    if (problem == 0) return;
    std::array<char, 100> cause{};
    ::regerror(problem, &expression, cause.data(), cause.size());
    throw error{cause.data()};
  }
  compiled(const compiled&) = delete;
  ~compiled() { ::regfree(&expression); }

  regex_t expression{};
};

HOOKLINE_INLINE posix_regex::posix_regex(std::string_view text)
    : compiled_{std::make_shared<compiled>(std::string{text})} {}

HOOKLINE_INLINE bool posix_regex::matches_start_of(std::string_view text) const {
  regmatch_t leftmost{};
  return ::regexec(&compiled_->expression, std::string{text}.c_str(), 1, &leftmost, 0) == 0 && leftmost.rm_so == 0;
}

}  // namespace hookline::detail
