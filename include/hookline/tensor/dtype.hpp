#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/narrow_float.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace hookline {

/// The type of a tensor's elements. These are the types that a safetensors file can hold.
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
  c64,
  // The rest have no element type here. They are held, saved and loaded as they are, and are not computed with.
  f8_e4m3fnuz,
  f8_e5m2fnuz,
  f8_e8m0,
  f6_e2m3,  ///< The last three are packed, so a view of them must be dense and fill whole bytes.
  f6_e3m2,
  f4
};

/// Says which dtype an element type is, as `value`. Specialise it for another library's half or complex type.
template <class T>
struct dtype_traits {};

/// A base for a specialisation of dtype_traits.
template <dtype Type>
using dtype_constant = std::integral_constant<dtype, Type>;

/// A plain char counts as signed on every CPU, so that a checkpoint moves between them. The integer dtypes are declared
/// by width, with the unsigned one first.
template <std::integral T>
  requires(sizeof(T) <= 8)
struct dtype_traits<T>
    : dtype_constant<static_cast<dtype>(static_cast<int>(dtype::u8) + (2 * std::countr_zero(sizeof(T))) +
                                        (std::is_signed_v<T> || std::same_as<T, char>))> {};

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

/// A type that a tensor can hold.
template <class T>
concept element = requires { dtype_traits<std::remove_cv_t<T>>::value; };

/// The dtype of an element type.
template <element T>
inline constexpr dtype dtype_of = dtype_traits<std::remove_cv_t<T>>::value;

namespace detail {

struct dtype_facts {
  std::string_view name;
  std::size_t bits;
};

// clang-format off
inline constexpr std::array<dtype_facts, 22> dtypes{{
    {"BOOL", 8}, {"U8", 8}, {"I8", 8}, {"U16", 16}, {"I16", 16}, {"U32", 32}, {"I32", 32}, {"U64", 64}, {"I64", 64},
    {"F8_E4M3", 8}, {"F8_E5M2", 8}, {"F16", 16}, {"BF16", 16}, {"F32", 32}, {"F64", 64}, {"C64", 64},
    {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8}, {"F8_E8M0", 8}, {"F6_E2M3", 6}, {"F6_E3M2", 6}, {"F4", 4}}};
// clang-format on

[[nodiscard]] constexpr bool has_element_type(dtype type) { return type <= dtype::c64; }

[[noreturn]] void refuse_as_real(dtype type);

}  // namespace detail

/// The name that safetensors uses, such as "F32".
[[nodiscard]] constexpr std::string_view name_of(dtype type) {
  return detail::dtypes[static_cast<std::size_t>(type)].name;
}

/// The bits in one element.
[[nodiscard]] constexpr std::size_t bits_in(dtype type) { return detail::dtypes[static_cast<std::size_t>(type)].bits; }

/// The bytes in one element, rounded up.
[[nodiscard]] constexpr std::size_t size_of(dtype type) { return (bits_in(type) + 7) / 8; }

/// Whether the type is of floating-point numbers, real or complex.
[[nodiscard]] constexpr bool is_floating(dtype type) { return type >= dtype::f8_e4m3; }

/// Calls `visitor(T{})` with the element type of a real dtype, and throws for a complex one or one that has none.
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
    default: detail::refuse_as_real(type);
  }
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/dtype.ipp>
#endif
