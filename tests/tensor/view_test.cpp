#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <complex>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

static_assert(hl::tensor<float> && hl::tensor<std::vector<std::complex<float>>> && hl::tensor<std::vector<bool>>);
static_assert(!hl::tensor<std::string> && !hl::tensor<long double> && !hl::tensor<std::vector<std::string>>);

TEST_CASE("any part of any strided tensor copies out in row-major order", "[tensor]") {
  std::mt19937 random{3};
  for (int trial = 0; trial < 400; ++trial) {
    const auto type = std::array{hl::dtype::u8, hl::dtype::f16, hl::dtype::f32, hl::dtype::f64}[trial % 4];
    const auto size = static_cast<std::int64_t>(hl::size_of(type));
    const std::size_t rank = 1 + (random() % 4);
    hl::tensor_view view{type, {}, nullptr};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      view.shape.push_back(static_cast<std::int64_t>(1 + (random() % (rank <= 2 ? 150 : 7))));
      view.strides.push_back(0);
    }
    std::vector<std::size_t> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), random);
    std::int64_t span = 1;
    std::int64_t first = 0;
    for (const auto axis : axes) {
      if (random() % 4 == 0) span *= 2;
      const bool is_reversed = random() % 6 == 0;
      view.strides[axis] = is_reversed ? -span : span;
      first += is_reversed ? span * (view.shape[axis] - 1) : 0;
      span *= view.shape[axis];
    }
    std::string memory(span * size, ' ');
    for (auto& byte : memory) byte = static_cast<char>(random());
    view.data = &memory[first * size];

    std::string expected;
    for (std::int64_t flat = 0; flat < view.shape.product(); ++flat) {
      const auto index = hl::unravel(flat, view.shape);
      expected.append(memory, std::inner_product(index.begin(), index.end(), view.strides.begin(), first) * size, size);
    }
    std::string whole(expected.size(), ' ');
    hl::copy_dense(view, whole.data());
    REQUIRE(whole == expected);

    const auto start = random() % view.size();
    std::string part((1 + (random() % (view.size() - start))) * size, ' ');
    hl::detail::copy_range(view, start * size, std::as_writable_bytes(std::span{part}));
    REQUIRE(part == expected.substr(start * size, part.size()));

    std::reverse(expected.begin(), expected.end());
    hl::copy_elements({type, view.shape, expected.data()}, &memory[first * size], view.strides);
    hl::copy_dense(view, whole.data());
    REQUIRE(whole == expected);
  }
}

TEST_CASE("scans tell NaN from infinity, and give the place of the first", "[tensor]") {
  std::vector<float> values(1000, 1);
  CHECK_FALSE(hl::first_non_finite(values));
  values[300] = -std::numeric_limits<float>::infinity();
  values[999] = -std::numeric_limits<float>::quiet_NaN();
  CHECK(hl::first_non_finite(values) == 300U);
  CHECK(hl::first_nan(values) == 999U);
  CHECK(hl::first_non_finite(hl::tensor_view{hl::dtype::f32, {100, 10}, {1, 100}, values.data()}) == 3U);
  CHECK_FALSE(hl::first_nan(std::vector<int>(4, -1)));
}

TEMPLATE_TEST_CASE("a scan of a narrow float agrees with its value as a float", "[tensor]", hl::float8_e4m3,
                   hl::float8_e5m2, hl::float16, hl::bfloat16) {
  int disagreements = 0;
  for (unsigned bits = 0; bits < 1U << (8 * sizeof(TestType)); ++bits) {
    const TestType number{static_cast<decltype(TestType::bits)>(bits)};
    disagreements += hl::first_nan(number) != hl::first_nan(static_cast<float>(number)) ? 1 : 0;
    disagreements += hl::first_non_finite(number).has_value() == hl::is_finite(static_cast<float>(number)) ? 1 : 0;
  }
  CHECK(disagreements == 0);
}

TEST_CASE("only a tensor of one element has a scalar value", "[tensor]") {
  CHECK(hl::scalar_value(std::vector<std::int16_t>{-4}) == -4);
  CHECK_THROWS_WITH(hl::scalar_value(std::vector<float>(2)), mentions("F32[2]"));
}
