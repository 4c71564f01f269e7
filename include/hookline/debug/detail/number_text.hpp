#pragma once

// One element of a dense host tensor, as text. NaN and infinity are told by their bits, to survive -ffast-math.

#include <hookline/support/format.hpp>
#include <hookline/tensor/detail/element_text.hpp>
#include <hookline/tensor/scan.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace hookline::detail {

[[nodiscard]] inline tensor_view element_view(const tensor_view& dense, std::size_t flat) {
  return {dense.type, {}, dense.bytes().data() + (flat * size_of(dense.type))};
}

/// Such as "0.25", "nan" or "-inf", with the fewest digits that tell the number from its neighbours.
[[nodiscard]] inline std::string number_text(const tensor_view& dense, std::size_t flat) {
  const auto one = element_view(dense, flat);
  if (one.type == dtype::c64) {
    const tensor_view parts{dtype::f32, {2}, one.data};
    return fmt::format("({}, {})", number_text(parts, 0), number_text(parts, 1));
  }
  if (!first_special(one.type, one.bytes(), true)) return element_text(one, 0);
  if (first_special(one.type, one.bytes(), false)) return "nan";
  return one.bytes().back() >= std::byte{0x80} ? "-inf" : "inf";
}

/// Such as "-inf at [3, 7]".
[[nodiscard]] inline std::string number_and_place(const tensor_view& dense, std::size_t flat) {
  if (dense.rank() == 0) return number_text(dense, flat);
  return number_text(dense, flat) + " at " + to_string(unravel(static_cast<std::int64_t>(flat), dense.shape));
}

}  // namespace hookline::detail
