#pragma once

#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/detail/first_above.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace hookline {

HOOKLINE_INLINE non_finite_error::non_finite_error(const std::string& message, std::string name, std::int64_t step)
    : error{message}, name_{std::make_shared<const std::string>(std::move(name))}, step_{step} {}
HOOKLINE_INLINE non_finite_error::non_finite_error(const non_finite_error& other) noexcept = default;
HOOKLINE_INLINE non_finite_error& non_finite_error::operator=(const non_finite_error& other) noexcept = default;
HOOKLINE_INLINE non_finite_error::~non_finite_error() = default;

HOOKLINE_INLINE const std::string& non_finite_error::name() const noexcept { return *name_; }

namespace detail {

HOOKLINE_INLINE std::optional<std::size_t> first_special(dtype type, std::span<const std::byte> bytes,
                                                         bool infinity_too) {
  const auto above_infinity = [&]<class Bits>(Bits infinity) {
    return first_above(bytes, static_cast<Bits>(infinity - (infinity_too ? 1 : 0)));
  };
  const auto first_equal = [&](std::byte nan) -> std::optional<std::size_t> {
    const auto found = std::find(bytes.begin(), bytes.end(), nan);
    if (found == bytes.end()) return std::nullopt;
    return static_cast<std::size_t>(found - bytes.begin());
  };
  switch (type) {
    case dtype::f8_e4m3fnuz:
    case dtype::f8_e5m2fnuz: return first_equal(std::byte{0x80});
    case dtype::f8_e8m0: return first_equal(std::byte{0xFF});
    case dtype::f8_e4m3: return first_above(bytes, std::int8_t{0x7E});
    case dtype::f8_e5m2: return above_infinity(std::int8_t{0x7C});
    case dtype::f16: return above_infinity(std::int16_t{0x7C00});
    case dtype::bf16: return above_infinity(std::int16_t{0x7F80});
    case dtype::f32: return above_infinity(std::int32_t{0x7F800000});
    case dtype::f64: return above_infinity(std::int64_t{0x7FF0000000000000});
    case dtype::c64: {
      const auto part = above_infinity(std::int32_t{0x7F800000});
      return part ? std::optional{*part / 2} : std::nullopt;
    }
    default: return std::nullopt;
  }
}

HOOKLINE_INLINE std::optional<std::size_t> first_special(const erased_tensor& source, bool infinity_too) {
  const auto& view = source.view;
  if (!is_floating(view.type)) return std::nullopt;
  if (view.is_on_host() && view.is_dense()) return first_special(view.type, view.bytes(), infinity_too);
  const auto scan = [&](const host_tensor& dense) {
    return first_special(view.type, dense.view().bytes(), infinity_too);
  };
  // A host tensor's elements are put in row-major order only if there is a place to report.
  if (view.is_on_host() && !scan(host_tensor::dense(in_memory_order(view)))) return std::nullopt;
  return scan(host_tensor::copy_of(source));
}

}  // namespace detail
}  // namespace hookline
