#pragma once

#include <hookline/tensor/dtype.hpp>

#include <c10/core/ScalarType.h>
#include <torch/version.h>

#include <optional>
#include <utility>

namespace hookline {

// clang-format off
template <> struct dtype_traits<at::Half> : dtype_constant<dtype::f16> {};
template <> struct dtype_traits<at::BFloat16> : dtype_constant<dtype::bf16> {};
// clang-format on

namespace detail {

inline constexpr std::pair<at::ScalarType, dtype> torch_dtypes[]{
    {at::kFloat, dtype::f32},
    {at::kDouble, dtype::f64},
    {at::kHalf, dtype::f16},
    {at::kBFloat16, dtype::bf16},
    {at::kLong, dtype::i64},
    {at::kInt, dtype::i32},
    {at::kShort, dtype::i16},
    {at::kChar, dtype::i8},
    {at::kByte, dtype::u8},
    {at::kBool, dtype::boolean},
    {at::kComplexFloat, dtype::c64},
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
    {at::kUInt16, dtype::u16},
    {at::kUInt32, dtype::u32},
    {at::kUInt64, dtype::u64},
    {at::kFloat8_e4m3fn, dtype::f8_e4m3},
    {at::kFloat8_e5m2, dtype::f8_e5m2},
#endif
};

[[nodiscard]] constexpr std::optional<dtype> dtype_from_torch(at::ScalarType type) noexcept {
  for (const auto& [theirs, ours] : torch_dtypes) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

[[nodiscard]] constexpr std::optional<at::ScalarType> dtype_to_torch(dtype type) noexcept {
  for (const auto& [theirs, ours] : torch_dtypes) {
    if (ours == type) return theirs;
  }
  return std::nullopt;
}

}  // namespace detail
}  // namespace hookline
