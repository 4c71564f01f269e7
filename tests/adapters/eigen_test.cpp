#include <hookline/adapters/eigen.hpp>
#include <hookline/state/difference.hpp>
#include <hookline/state/snapshot.hpp>

#include <vector>

#include "catch.hpp"

namespace hl = hookline;

namespace {

template <class Tensor>
std::vector<float> row_major(const Tensor& value) {
  std::vector<float> values(hl::view_of(value).size());
  hl::copy_to_host(value, std::as_writable_bytes(std::span{values}));
  return values;
}

Eigen::MatrixXf one_to_six() { return Eigen::MatrixXf{{1, 2, 3}, {4, 5, 6}}; }

}  // namespace

TEST_CASE("Eigen's matrices, blocks, maps and expressions read in row-major order", "[eigen]") {
  using values = std::vector<float>;
  const auto matrix = one_to_six();
  CHECK(hl::describe(hl::view_of(matrix)) == "F32[2, 3]");
  CHECK(hl::describe(hl::view_of(Eigen::RowVector3d{})) == "F64[3]");
  CHECK(row_major(matrix) == values{1, 2, 3, 4, 5, 6});
  CHECK(row_major(matrix.array()) == values{1, 2, 3, 4, 5, 6});
  CHECK(row_major(matrix.transpose()) == values{1, 4, 2, 5, 3, 6});
  CHECK(row_major(matrix.rightCols(2)) == values{2, 3, 5, 6});
  CHECK(row_major(matrix.row(1)) == values{4, 5, 6});
  CHECK(row_major(Eigen::Map<const Eigen::Vector2f>{matrix.data()}) == values{1, 4});
  CHECK(row_major(matrix + matrix) == values{2, 4, 6, 8, 10, 12});
}

TEST_CASE("owning an Eigen expression or block evaluates it", "[eigen]") {
  auto matrix = one_to_six();
  const auto sum = hl::tensor_traits<decltype(matrix + matrix)>::own(matrix + matrix);
  const auto column = hl::tensor_traits<decltype(matrix.col(0))>::own(matrix.col(0));
  matrix.setZero();
  CHECK(sum(1, 2) == 12);
  CHECK(column(1) == 4);
}

TEST_CASE("an Eigen matrix is restored across storage orders, into blocks and by resizing", "[eigen]") {
  const auto saved = hl::snapshot::of(one_to_six());
  Eigen::Matrix<float, Eigen::Dynamic, 3, Eigen::RowMajor> by_rows;
  hl::resizable<Eigen::MatrixXf> marked;
  Eigen::MatrixXf large = Eigen::MatrixXf::Zero(4, 4);
  saved.restore_into(by_rows);
  saved.restore_into(marked);
  saved.restore_into(large.block(1, 1, 2, 3));
  CHECK(by_rows == one_to_six());
  CHECK(marked == one_to_six());
  CHECK(large(2, 3) == 6);
  CHECK(large.sum() == 21);
}

TEST_CASE("an Eigen type that cannot take the saved matrix refuses it", "[eigen]") {
  const auto matrix = one_to_six();
  const auto saved = hl::snapshot::of(matrix);
  CHECK_THROWS_WITH(saved.restore_into(Eigen::MatrixX2f{}), mentions("expected F32[0, 2], found F32[2, 3]"));
  CHECK_THROWS_WITH(saved.restore_into(Eigen::Map<const Eigen::MatrixXf>{matrix.data(), 2, 3}), mentions("read-only"));
}
