#include <hookline/state/lerp.hpp>

#include <list>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

namespace {

/// Its state_traits have a lerp and nothing else, so it is still saved by its members.
struct running_maximum {
  BOOST_HANA_DEFINE_STRUCT(running_maximum, (float, value));
};

template <class State>
State halfway(State average, const State& value) {
  hl::state_lerp{}(average, value, 0.5);
  return average;
}

}  // namespace

template <>
struct hl::state_traits<running_maximum> {
  static void lerp(running_maximum& average, const running_maximum& other, double /*weight*/) {
    average.value = std::max(average.value, other.value);
  }
};

TEST_CASE("two states are averaged in step through every kind of container", "[lerp]") {
  const auto all = [](float x, int count) {
    return std::tuple{std::list{std::vector{x}, std::vector{x, x}}, std::unordered_map<int, double>{{1, x}, {2, -x}},
                      std::optional{x}, std::pair{count, std::to_string(count)}, std::minstd_rand(count)};
  };
  CHECK((halfway(all(2, 1), all(6, 9)) == all(4, 9)));
}

TEST_CASE("a type's own lerp comes before its kind", "[lerp]") {
  using maxima = std::vector<hl::resizable<running_maximum>>;
  CHECK(halfway(maxima{running_maximum{2}}, {running_maximum{6}}).front().value == 6);
}

TEST_CASE("states of different shapes are not averaged", "[lerp]") {
  using by_name = std::map<std::string, float>;
  using rows = std::vector<std::vector<float>>;
  CHECK_THROWS_WITH(halfway(by_name{{"a", 1}}, {{"b", 1}}), mentions("changed shape"));
  CHECK_THROWS_WITH(halfway(by_name{}, {{"b", 1}}), mentions("changed shape"));
  CHECK_THROWS_WITH(halfway(rows(1), rows(2)), mentions("changed shape"));
  CHECK_THROWS_WITH(halfway(std::optional<float>{}, {1.0F}), mentions("changed shape"));
}
