// Which types are states, and as what: pointers, and ranges that have a shape.

#include <hookline/state/difference.hpp>
#include <hookline/state/lerp.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <memory>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

namespace {

struct chain {
  BOOST_HANA_DEFINE_STRUCT(chain, (float, weight), (std::unique_ptr<chain>, next));
};

chain chain_of(float first, float second) { return {first, std::make_unique<chain>(chain{second, nullptr})}; }

TEST_CASE("a unique_ptr is saved as what it points to, and is filled in place or made", "[state]") {
  const auto saved = hl::snapshot::of(chain_of(1, 2));
  REQUIRE(saved.entries().size() == 2);
  CHECK(saved.entries()[1].name == "next.weight");

  auto present = chain_of(0, 0);
  const auto* link = present.next.get();
  saved.restore_into(present);
  CHECK(present.next.get() == link);
  CHECK(link->weight == 2);

  chain bare{};
  saved.restore_into(bare);
  CHECK_FALSE(hl::first_difference(bare, present));

  hl::state_lerp{}(present, chain_of(3, 4), 0.5);
  CHECK(link->weight == 3);
}

TEST_CASE("a unique_ptr that is set turns null only where sizes may change", "[state]") {
  const auto saved = hl::snapshot::of(chain{});
  auto live = chain_of(1, 2);
  CHECK_THROWS_WITH(hl::detail::restore_entries(saved.entries(), live, {}, "it"),
                    mentions("next.weight: expected F32"));
  saved.restore_into(live);
  CHECK_FALSE(live.next);
}

// These have the members by which Armadillo's, xtensor's and a home-made matrix differ from a vector.
struct like_armadillo : std::vector<double> {
  static constexpr bool is_col = false;
  static constexpr bool is_row = false;
  std::size_t n_rows = 0;
};
struct like_armadillo_vector : like_armadillo {
  static constexpr bool is_col = true;
};
struct like_xtensor : std::vector<float> {
  [[nodiscard]] std::vector<std::size_t> shape() const { return {1, size()}; }
};
template <class T>
struct grid : std::vector<T> {
  T& operator()(std::size_t row, std::size_t column) { return (*this)[(2 * row) + column]; }
};

TEST_CASE("a range that has a shape of its own is no state until it has traits", "[state]") {
  STATIC_REQUIRE(!hl::state<like_armadillo>);
  STATIC_REQUIRE(!hl::state<like_xtensor>);
  STATIC_REQUIRE(!hl::state<grid<float>>);
  STATIC_REQUIRE(!hl::state<grid<std::string>>);
  STATIC_REQUIRE(hl::tensor<like_armadillo_vector>);
  STATIC_REQUIRE(hl::tensor<std::span<float, 3>>);
}

}  // namespace
