#include <hookline/tensor/detail/convert.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

namespace {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& given, hl::dtype from = hl::dtype_of<From>) {
  std::vector<To> result(given.size());
  hl::detail::convert_floats(std::as_bytes(std::span{given}), from, hl::dtype_of<To>,
                             reinterpret_cast<std::byte*>(result.data()));
  return result;
}

/// Each number comes back, and each point half-way to the next goes to the even one of the two.
template <class Narrow>
void check_every_number() {
  using bits = decltype(Narrow::bits);
  std::vector<Narrow> all(std::size_t{1} << (8 * sizeof(bits)));
  for (std::size_t each = 0; each < all.size(); ++each) all[each] = {static_cast<bits>(each)};
  const auto wide = converted<double>(converted<float>(all));
  const auto back = converted<Narrow>(wide);
  std::vector<double> halves;
  std::vector<Narrow> evens;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    wrong += !(std::isnan(wide[i]) ? std::isnan(static_cast<float>(back[i])) : back[i] == all[i]);
    if (!std::isfinite(wide[i]) || !std::isfinite(wide[i + 1])) continue;
    halves.push_back((wide[i] + wide[i + 1]) / 2);
    evens.push_back(all[i + (i % 2)]);
  }
  CHECK(wrong == 0);
  CHECK((converted<Narrow>(halves) == evens));
}

TEST_CASE("every narrow float is widened exactly, and narrowed to the nearest", "[tensor]") {
  check_every_number<hl::float8_e4m3>();
  check_every_number<hl::float8_e5m2>();
  check_every_number<hl::float16>();
  check_every_number<hl::bfloat16>();
}

TEST_CASE("the bytes of the floats that have no element type are decoded", "[tensor]") {
  using bytes = std::vector<std::uint8_t>;
  CHECK(converted<float>(bytes{0, 1, 0x40, 0x7F, 0xC4}, hl::dtype::f8_e4m3fnuz) ==
        std::vector{0.F, 0x1p-10F, 1.F, 240.F, -1.5F});
  CHECK(converted<float>(bytes{1, 0x40, 0xFF}, hl::dtype::f8_e5m2fnuz) == std::vector{0x1p-17F, 1.F, -57344.F});
  CHECK(converted<float>(bytes{0, 127, 254}, hl::dtype::f8_e8m0) == std::vector{0x1p-127F, 1.F, 0x1p127F});
  CHECK(std::isnan(converted<float>(bytes{0x80}, hl::dtype::f8_e4m3fnuz).front()));
  CHECK(hl::first_non_finite(hl::tensor_view{hl::dtype::f8_e8m0, {2}, "\x80\xFF"}) == 1);
}

TEST_CASE("only a finite number counts as an overflow", "[tensor]") {
  std::vector<float> numbers(10'000, 65519.F);
  numbers[5000] = std::numeric_limits<float>::infinity();
  const auto overflow = [&] {
    return hl::detail::first_overflow(std::as_bytes(std::span{numbers}), hl::dtype::f32, hl::dtype::f16);
  };
  CHECK_FALSE(overflow());
  numbers[5002] = -65520.F;
  CHECK(overflow() == 5002);
}

}  // namespace
