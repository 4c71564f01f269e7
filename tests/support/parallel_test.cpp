#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/error.hpp>

#include <vector>

#include "catch.hpp"

namespace hl = hookline;

TEST_CASE("parallel work visits each index once", "[support]") {
  std::vector<int> visits(GENERATE(0, 1, 1000));
  hl::detail::in_parallel(visits.size(), [&](std::size_t i) { ++visits[i]; });
  CHECK(visits == std::vector<int>(visits.size(), 1));
}

TEST_CASE("parallel work throws the error of the lowest index", "[support]") {
  const auto fail_from_500 = [](std::size_t i) {
    if (i >= 500) hl::detail::fail("index {}", i);
  };
  for (int trial = 0; trial < 20; ++trial)
    REQUIRE_THROWS_WITH(hl::detail::in_parallel(1000, fail_from_500), "index 500");
}
