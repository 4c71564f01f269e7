#include <hookline/support/detail/json.hpp>
#include <hookline/support/detail/json_parser.hpp>

#include <nlohmann/json.hpp>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

TEST_CASE("quoting keeps text as text", "[support]") {
  CHECK(hl::detail::json_quoted("a\"b\\c\n重") == R"("a\"b\\c\u000a重")");
  CHECK(hl::detail::json_quoted("cut \xE9") == R"("cut \ufffd")");
}

TEST_CASE("any bytes quote to JSON that a parser accepts, and UTF-8 comes back unchanged", "[support]") {
  const std::string edges{"\x00\"\\a\x7F\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xF5", 20};
  std::mt19937 random{2};
  int exact = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(1 + (random() % 4), ' ');
    for (auto& byte : text) byte = edges[random() % edges.size()];
    std::string json;
    const bool is_exact = hl::detail::append_json_quoted(json, text);
    REQUIRE((nlohmann::json::parse(json).get<std::string>() == text) == is_exact);
    exact += is_exact ? 1 : 0;
  }
  CHECK(exact > 100);
}

TEST_CASE("a text has a malformed token exactly when nlohmann does not accept it", "[support]") {
  const std::array pieces{"{", "}", "[", "]", ",", ":", "\"a\"", "\"a\":", "1 ", "-2.5 ", "null"};
  std::mt19937 random{5};
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string json = trial % 2 == 0 ? "[" : "{\"a\":";
    for (auto count = random() % 5; count > 0; --count) json += pieces[random() % pieces.size()];
    json += trial % 2 == 0 ? ']' : '}';
    bool is_read = true;
    hl::detail::parse_json(json, [&](const hl::detail::json_token& token) {
      is_read = token.is != hl::detail::json_token::kind::malformed;
      return true;
    });
    if (is_read != nlohmann::json::accept(json)) FAIL(json);
    accepted += is_read ? 1 : 0;
  }
  CHECK(accepted > 1000);
}

TEST_CASE("each token says where it ends, and the visitor may stop at any", "[support]") {
  std::vector<std::size_t> ends;
  hl::detail::parse_json(R"({"a": [12, -1.5 ,true], "b": 0})", [&](const hl::detail::json_token& token) {
    ends.push_back(token.end);
    return token.is != hl::detail::json_token::kind::close_list;
  });
  CHECK(ends == std::vector<std::size_t>{1, 4, 7, 9, 15, 21, 22});
}
