#include <hookline/support/detail/regex.hpp>

#ifndef _WIN32
#include <regex.h>
#endif

#include <random>
#include <string>

#include "catch.hpp"

using hookline::detail::regex;

TEST_CASE("a regular expression matches from the start of a text, in linear time", "[support]") {
  CHECK(regex{"hidden|.*bias"}.matches_start_of("output.bias.0"));
  CHECK_FALSE(regex{"bias"}.matches_start_of("output.bias"));
  CHECK(regex{R"(layer[[:digit:]]+\.(w|b)$)"}.matches_start_of("layer12.w"));
  CHECK_FALSE(regex{"((a*)*)*(.*)*b"}.matches_start_of(std::string(1000, 'a')));
  CHECK_THROWS_WITH(regex{"*bias"}, mentions("'*' has nothing to repeat"));
  CHECK_THROWS_WITH(regex{"[a"}, mentions("never closed"));
}

#ifndef _WIN32
TEST_CASE("regular expressions mean what they mean to the C library", "[support]") {
  const std::vector<std::string> pieces{"a",      "b",    "1",    ".",    "*",           "+",
                                        "?",      "|",    "(",    ")",    "(a|b)",       "\\.",
                                        "[a-b]",  "[^a]", "[]a]", "[a-]", "[[:alpha:]]", "[[:punct:]1]",
                                        "[[.-.]]"};
  std::minstd_rand rng;
  int compared = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string pattern = rng() % 4 == 0 ? "^" : "";
    for (auto left = rng() % 7; left > 0; --left) pattern += pieces[rng() % pieces.size()];
    if (rng() % 2 == 0) pattern += '$';
    CAPTURE(pattern);
    regex_t theirs{};
    if (::regcomp(&theirs, pattern.c_str(), REG_EXTENDED) != 0) {
      CHECK_THROWS(regex{pattern});
      continue;
    }
    const regex ours{pattern};
    for (const std::string text : {"", "a", "b", "ab", "aab1", "1.a", "-", "]b", "ba)", "."}) {
      regmatch_t leftmost{};
      const bool expected = ::regexec(&theirs, text.c_str(), 1, &leftmost, 0) == 0 && leftmost.rm_so == 0;
      if (ours.matches_start_of(text) != expected) FAIL_CHECK("they differ on '" << text << "'");
    }
    ::regfree(&theirs);
    ++compared;
  }
  CHECK(compared > 1000);
}
#endif
