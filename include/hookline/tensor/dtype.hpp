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
  c64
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

[[noreturn]] void refuse_complex(dtype type);

}  // namespace detail

/// The name that safetensors uses, such as "F32".
[[nodiscard]] constexpr std::string_view name_of(dtype type) {
  return detail::dtypes[static_cast<std::size_t>(type)].name;
}

/// The bytes in one element.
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
  detail::refuse_complex(type);
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/dtype.ipp>
#endif
