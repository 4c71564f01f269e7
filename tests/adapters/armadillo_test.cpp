#include <hookline/adapters/armadillo.hpp>
#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/session/monitored_session.hpp>

#include <vector>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;

namespace {

using numbers = std::vector<double>;

numbers in_row_major_order(const auto& tensor) {
  numbers values(hl::view_of(tensor).size());
  hl::copy_to_host(tensor, std::as_writable_bytes(std::span{values}));
  return values;
}

struct layer {
  BOOST_HANA_DEFINE_STRUCT(layer, (arma::mat, weights), (arma::fvec, bias), (arma::cube, filters));
};

struct keeps_output {
  using fetches = hl::keys<"twice">;

  numbers* kept;

  void after_run(auto& /*step*/, const auto& values) const { *kept = in_row_major_order(values[hl::key<"twice">{}]); }
};

}  // namespace

TEST_CASE("Armadillo's matrices, blocks and expressions have the elements that Python would show") {
  arma::mat m{{1, 2, 3}, {4, 5, 6}};

  CHECK(hl::describe(hl::view_of(m)) == "F64[2, 3]");
  CHECK(in_row_major_order(m) == numbers{1, 2, 3, 4, 5, 6});
  CHECK(in_row_major_order(m.submat(0, 1, 1, 2)) == numbers{2, 3, 5, 6});
  CHECK(hl::describe(hl::view_of(m.row(1))) == "F64[3]");
  CHECK(in_row_major_order(m.row(1)) == numbers{4, 5, 6});
  CHECK(in_row_major_order(m.col(1)) == numbers{2, 5});
  CHECK(in_row_major_order(m.t()) == numbers{1, 4, 2, 5, 3, 6});
  CHECK(in_row_major_order(2 * m) == numbers{2, 4, 6, 8, 10, 12});
  CHECK(in_row_major_order(arma::mat22{{1, 2}, {3, 4}}) == numbers{1, 2, 3, 4});

  arma::cube c(2, 1, 2);
  c(0, 0, 1) = 1;
  c(1, 0, 0) = 2;
  CHECK(in_row_major_order(c) == numbers{0, 1, 2, 0});
}

TEST_CASE("Armadillo's empty arrays take the saved shape, and others must have it") {
  const scratch_directory directory;
  const auto path = directory.path() / "layer.safetensors";
  const layer saved{arma::randu(3, 2), arma::randu<arma::fvec>(3), arma::randu(2, 3, 4)};
  hl::save_state(path, saved);

  layer loaded;
  hl::load_state(path, loaded);
  CHECK(arma::approx_equal(loaded.weights, saved.weights, "absdiff", 0));
  CHECK(arma::approx_equal(loaded.filters, saved.filters, "absdiff", 0));
  CHECK(!hl::first_difference(loaded, saved));

  loaded.weights.set_size(2, 3);
  CHECK_THROWS_WITH(hl::load_state(path, loaded), mentions("weights: expected F64[2, 3], found F64[3, 2]"));
}

TEST_CASE("a matrix over other memory is restored in place, and never resized") {
  numbers memory(4);
  arma::mat alias(memory.data(), 2, 2, false, false);

  hl::snapshot::of(arma::mat{{1, 2}, {3, 4}}).restore_into(alias);
  CHECK(memory == numbers{1, 3, 2, 4});
  CHECK_THROWS_AS(hl::snapshot::of(arma::mat(3, 3)).restore_into(alias), hl::mismatch_error);
}

TEST_CASE("an output that is an expression of a local outlives it") {
  const captured_log quiet;
  int nothing = 0;
  numbers kept;
  hl::monitored_session session{nothing, keeps_output{&kept}};

  session.run([](auto& step) {
    const arma::mat local{{1, 2}, {3, 4}};
    return step.outputs(hl::key<"twice">{} = 2 * local);
  });

  CHECK(kept == numbers{2, 4, 6, 8});
}
