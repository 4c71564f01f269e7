#pragma once

#include <hookline/support/error.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

namespace hookline {

enum class dtype : std::uint8_t {
  boolean,
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  u64,
  i64,
  f8_e4m3,
  f8_e5m2,
  f16,
  bf16,
  f32,
  f64,
  c64
};

/// A floating-point number narrower than float, held as its bits. It is storage: it converts, and has no arithmetic.
/// Without infinities, only the pattern of all ones is NaN.
template <class Bits, int MantissaBits, bool HasInfinity = true>
struct narrow_float {
  Bits bits;

  explicit constexpr operator float() const noexcept {
    constexpr int magnitude_bits = (8 * sizeof(Bits)) - 1;
    constexpr std::uint32_t all_ones = (1U << magnitude_bits) - 1;
    constexpr std::uint32_t top_exponent = all_ones >> MantissaBits;
    constexpr std::uint32_t rebias = 127 - (top_exponent / 2);
    const std::uint32_t sign = static_cast<std::uint32_t>(bits >> magnitude_bits) << 31U;
    const std::uint32_t magnitude = bits & all_ones;
    std::uint32_t wide = magnitude << (23 - MantissaBits);
    if constexpr (rebias != 0) {
      constexpr auto smallest = std::bit_cast<float>((rebias + 1 - MantissaBits) << 23U);
      // It chooses by masks, since g++ will not vectorise a branch round a multiplication.
      const auto mask = [](bool condition) { return 0U - static_cast<std::uint32_t>(condition); };
      const auto is_special = mask(HasInfinity ? magnitude >> MantissaBits == top_exponent : magnitude == all_ones);
      const auto is_subnormal = mask(magnitude >> MantissaBits == 0);
      const auto subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * smallest;
      wide = ((wide + (rebias << 23U)) & ~is_subnormal) | (std::bit_cast<std::uint32_t>(subnormal) & is_subnormal) |
             (0x7F800000U & is_special);
    }
    return std::bit_cast<float>(sign | wide);
  }
  explicit constexpr operator double() const noexcept { return static_cast<float>(*this); }

  friend constexpr bool operator==(narrow_float, narrow_float) = default;
};

using float8_e4m3 = narrow_float<std::uint8_t, 3, false>;
using float8_e5m2 = narrow_float<std::uint8_t, 2>;
using float16 = narrow_float<std::uint16_t, 10>;
using bfloat16 = narrow_float<std::uint16_t, 7>;

/// Says which dtype an element type is, as `value`. Specialise it for another library's half or complex type.
template <class T>
struct dtype_traits {};

template <dtype Type>
using dtype_constant = std::integral_constant<dtype, Type>;

/// A plain char counts as signed on every CPU, so that a checkpoint moves between them.
template <std::integral T>
  requires(sizeof(T) <= 8)
struct dtype_traits<T>
    : dtype_constant<std::array{
          dtype::u8, dtype::i8, dtype::u16, dtype::i16, dtype::u32, dtype::i32, dtype::u64,
          dtype::i64}[(2 * std::countr_zero(sizeof(T))) + (std::is_signed_v<T> || std::same_as<T, char>)]> {};

/// std::complex<float>, recognised by its members so that <complex> need not be included.
template <class T>
  requires(sizeof(T) == 8) && requires(const T& number) {
    { number.real() } -> std::same_as<float>;
    { number.imag() } -> std::same_as<float>;
  }
struct dtype_traits<T> : dtype_constant<dtype::c64> {};

// clang-format off
template <> struct dtype_traits<bool> : dtype_constant<dtype::boolean> {};
template <> struct dtype_traits<std::byte> : dtype_constant<dtype::u8> {};
template <> struct dtype_traits<float8_e4m3> : dtype_constant<dtype::f8_e4m3> {};
template <> struct dtype_traits<float8_e5m2> : dtype_constant<dtype::f8_e5m2> {};
template <> struct dtype_traits<float16> : dtype_constant<dtype::f16> {};
template <> struct dtype_traits<bfloat16> : dtype_constant<dtype::bf16> {};
template <> struct dtype_traits<float> : dtype_constant<dtype::f32> {};
template <> struct dtype_traits<double> : dtype_constant<dtype::f64> {};
// clang-format on

template <class T>
concept element = requires { dtype_traits<std::remove_cv_t<T>>::value; };

template <element T>
inline constexpr dtype dtype_of = dtype_traits<std::remove_cv_t<T>>::value;

namespace detail {

struct dtype_facts {
  std::string_view name;
  std::size_t size;
};

inline constexpr std::array<dtype_facts, 16> dtypes{{{"BOOL", 1},
                                                     {"U8", 1},
                                                     {"I8", 1},
                                                     {"U16", 2},
                                                     {"I16", 2},
                                                     {"U32", 4},
                                                     {"I32", 4},
                                                     {"U64", 8},
                                                     {"I64", 8},
                                                     {"F8_E4M3", 1},
                                                     {"F8_E5M2", 1},
                                                     {"F16", 2},
                                                     {"BF16", 2},
                                                     {"F32", 4},
                                                     {"F64", 8},
                                                     {"C64", 8}}};

}  // namespace detail

/// The name that safetensors uses, such as "F32".
[[nodiscard]] constexpr std::string_view name_of(dtype type) {
  return detail::dtypes[static_cast<std::size_t>(type)].name;
}
[[nodiscard]] constexpr std::size_t size_of(dtype type) { return detail::dtypes[static_cast<std::size_t>(type)].size; }

/// Whether the type can hold a NaN. Complex numbers can.
[[nodiscard]] constexpr bool is_floating(dtype type) { return type >= dtype::f8_e4m3; }

/// Calls `visitor(T{})` with the element type of a real dtype, and throws for a complex one.
template <class Visitor>
decltype(auto) visit_real(dtype type, Visitor&& visitor) {
  switch (type) {
    case dtype::boolean:
    case dtype::u8: return visitor(std::uint8_t{});
    case dtype::i8: return visitor(std::int8_t{});
    case dtype::u16: return visitor(std::uint16_t{});
    case dtype::i16: return visitor(std::int16_t{});
    case dtype::u32: return visitor(std::uint32_t{});
    case dtype::i32: return visitor(std::int32_t{});
    case dtype::u64: return visitor(std::uint64_t{});
    case dtype::i64: return visitor(std::int64_t{});
    case dtype::f8_e4m3: return visitor(float8_e4m3{});
    case dtype::f8_e5m2: return visitor(float8_e5m2{});
    case dtype::f16: return visitor(float16{});
    case dtype::bf16: return visitor(bfloat16{});
    case dtype::f32: return visitor(float{});
    case dtype::f64: return visitor(double{});
    case dtype::c64: break;
  }
  detail::fail("expected real numbers, and found {}", name_of(type));
}

}  // namespace hookline
