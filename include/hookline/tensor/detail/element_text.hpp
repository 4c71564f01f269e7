#pragma once

#include <hookline/tensor/host_tensor.hpp>

#include <cstddef>
#include <cstring>
#include <string>
#include <type_traits>

namespace hookline::detail {

/// The element of a dense host view at this place, with enough digits to tell it from any other.
[[nodiscard]] inline std::string element_text(const tensor_view& dense, std::size_t flat) {
  const auto* bytes = dense.bytes().data() + (flat * bits_in(dense.type) / 8);
  if (!has_element_type(dense.type)) return fmt::format("the byte {:#04x}", std::to_integer<unsigned>(*bytes));
  if (dense.type == dtype::c64) {
    const tensor_view parts{dtype::f32, {2}, bytes};
    return fmt::format("({}, {})", element_at(parts, 0), element_at(parts, 1));
  }
  return visit_real(dense.type, [&]<class Number>(Number number) {
    std::memcpy(&number, bytes, sizeof number);
    return fmt::format("{}", static_cast<std::conditional_t<std::is_class_v<Number>, float, Number>>(number));
  });
}

}  // namespace hookline::detail
