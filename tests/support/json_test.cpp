#include <hookline/support/json.hpp>

#include <random>
#include <string>

#include "catch.hpp"

namespace hl = hookline;

TEST_CASE("quoting keeps text as text", "[support]") {
  CHECK(hl::detail::json_quoted("a\"b\\c\n重") == R"("a\"b\\c\u000a重")");
  CHECK(hl::detail::json_quoted("cut \xE9") == R"("cut \ufffd")");
}

TEST_CASE("any bytes quote to JSON that a parser accepts, and UTF-8 comes back unchanged", "[support]") {
  struct keep_text {
    std::string kept;
    bool is_malformed = false;

    void text(const std::string& value) { kept = value; }
    void malformed(std::size_t) { is_malformed = true; }
    void open(char) {}
    bool close() { return true; }
    void key(const std::string&) {}
    void count(std::uint64_t) {}
    void null() {}
    void other() {}
  };
  const std::string edges{"\x00\"\\a\x7F\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xF5", 20};
  std::mt19937 random{2};
  int exact = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(1 + (random() % 4), ' ');
    for (auto& byte : text) byte = edges[random() % edges.size()];
    std::string json;
    const bool is_exact = hl::detail::append_json_quoted(json, text);
    keep_text parsed;
    hl::detail::parse_json(json, parsed);
    REQUIRE_FALSE(parsed.is_malformed);
    REQUIRE((parsed.kept == text) == is_exact);
    exact += is_exact ? 1 : 0;
  }
  CHECK(exact > 100);
}
