#include <hookline/state/lerp.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <array>
#include <string>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

namespace {

struct adapted_point {
  float x;
  float y;
};

/// Its accessor is a pointer to a function, which the list of members has to hold as data.
struct behind_pointer {
  float value;
};

struct read_through_pointer {
  float& (*access)(const behind_pointer&);
  float& operator()(const behind_pointer& whole) const { return access(whole); }
};

/// It is a range as well as a struct.
struct iterable_struct {
  BOOST_HANA_DEFINE_STRUCT(iterable_struct, (std::vector<std::string>, words));

  [[nodiscard]] auto begin() const { return words.begin(); }
  [[nodiscard]] auto end() const { return words.end(); }
};

/// Its accessor returns a copy.
struct computed_sum {
  float a;
  float b;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(adapted_point, x, y);
BOOST_HANA_ADAPT_ADT(behind_pointer, (value, read_through_pointer{[](const behind_pointer& whole) -> float& {
                                        return const_cast<float&>(whole.value);
                                      }}));
BOOST_HANA_ADAPT_ADT(computed_sum, (sum, [](const computed_sum& terms) { return terms.a + terms.b; }));

TEST_CASE("an adapted struct is saved, restored and averaged, whatever its accessors are", "[walk]") {
  using both = std::pair<adapted_point, behind_pointer>;
  const both source{{2, 4}, {6}};
  const auto saved = hl::snapshot::of(source);
  CHECK(saved.entries().at(1).name == "0.y");
  CHECK(saved.entries().at(2).name == "1.value");

  both target{};
  saved.restore_into(target);
  hl::state_lerp{}(target, both{}, 0.5);
  CHECK(target.first.y == 2);
  CHECK(target.second.value == 3);
}

TEST_CASE("an entry keeps the copy that an accessor returned", "[walk]") {
  const auto entries = hl::entries_of(computed_sum{1, 2});
  CHECK(hl::scalar_value(entries.at(0)) == 3);
}

TEST_CASE("a type of several kinds counts as the first", "[walk]") {
  CHECK(hl::entries_of(iterable_struct{{"a"}}).at(0).name == "words.0");
  CHECK(hl::entries_of(std::array<float, 3>{}).size() == 1);
}
