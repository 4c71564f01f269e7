#include <hookline/tensor/detail/narrowing.hpp>
#include <hookline/tensor/narrow_float.hpp>

#include <cstdint>

#include "catch.hpp"

namespace hl = hookline;

TEST_CASE("16-bit floats round to the nearest, with ties to even") {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const auto even = bits % 2 == 0 ? bits : next;
    const auto half = static_cast<float>(hl::float16{bits});
    const auto brain = static_cast<float>(hl::bfloat16{bits});
    wrong += hl::detail::narrowed<10>(-half) != (bits | 0x8000U) || hl::detail::narrowed<7>(brain) != bits;
    wrong += hl::detail::narrowed<10>((half + static_cast<float>(hl::float16{next})) / 2) != even;
    wrong += hl::detail::narrowed<7>((brain + static_cast<float>(hl::bfloat16{next})) / 2) != even;
  }
  CHECK(wrong == 0);
}
