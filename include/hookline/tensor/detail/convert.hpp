#pragma once

// Converts between the real floating-point dtypes. It looks at bits, so that -ffast-math cannot hide a NaN from it.

#include <hookline/support/detail/cpu.hpp>
#include <hookline/tensor/detail/narrowing.hpp>
#include <hookline/tensor/scan.hpp>
#include <hookline/tensor/view.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>

namespace hookline::detail {

[[nodiscard]] constexpr bool is_convertible(dtype from, dtype to) {
  return from != to && is_floating(from) && from != dtype::c64 && bits_in(from) >= 8 && is_floating(to) &&
         to < dtype::c64;
}

/// Whether every value of the one type is also a value of the other.
[[nodiscard]] constexpr bool converts_exactly(dtype from, dtype to) {
  return is_convertible(from, to) && bits_in(to) > bits_in(from) && (from != dtype::f8_e8m0 || to != dtype::f16);
}

/// The value of a byte of F8_E8M0, or of one of the types that have a NaN in place of the negative zero.
[[nodiscard]] inline float value_of_byte(dtype type, std::uint8_t byte) {
  const bool is_scale = type == dtype::f8_e8m0;
  if (byte == (is_scale ? 0xFF : 0x80)) return std::bit_cast<float>(0x7FC00000U);
  if (is_scale) return std::ldexp(1.F, byte - 127);
  const int mantissa_bits = type == dtype::f8_e4m3fnuz ? 3 : 2;
  const int bias = 1 << (6 - mantissa_bits);
  const int exponent = (byte & 0x7F) >> mantissa_bits;
  const int digits = (byte & ((1 << mantissa_bits) - 1)) | (exponent != 0 ? 1 << mantissa_bits : 0);
  return std::ldexp(static_cast<float>(byte < 0x80 ? digits : -digits), std::max(exponent, 1) - bias - mantissa_bits);
}

/// Rounds to the nearest, with ties to even. What is out of range becomes an infinity, or a NaN in a type that has
/// none.
template <class Bits, int MantissaBits, bool HasInfinity>
void round_into(narrow_float<Bits, MantissaBits, HasInfinity>& result, float value) noexcept {
  using narrow = narrow_float<Bits, MantissaBits, HasInfinity>;
  constexpr int width = 8 * sizeof(Bits);
  constexpr std::uint32_t nan = (1U << (width - 1)) - 1;
  constexpr std::uint32_t overflow = HasInfinity ? nan >> MantissaBits << MantissaBits : nan;
  constexpr auto largest = std::bit_cast<std::uint32_t>(static_cast<float>(narrow{static_cast<Bits>(overflow - 1)}));
  constexpr std::uint32_t half_step = 1U << (22 - MantissaBits);
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  if (magnitude <= largest + half_step) {
    result.bits = static_cast<Bits>(narrowed<MantissaBits, width>(value));
  } else {
    result.bits = static_cast<Bits>(((bits >> 31U) << (width - 1)) | (magnitude > 0x7F800000U ? nan : overflow));
  }
}

/// Calls `use(float_at)` with a function that gives the source's element i as a float.
template <class Use>
void with_floats_of(dtype type, const std::byte* source, const Use& use) {
  const auto read_as = [&]<class T>(T /*kind*/) {
    use([source](std::size_t i) {
      T number;
      std::memcpy(&number, source + (i * sizeof number), sizeof number);
      return static_cast<float>(number);
    });
  };
  switch (type) {
    case dtype::f8_e4m3: return read_as(float8_e4m3{});
    case dtype::f8_e5m2: return read_as(float8_e5m2{});
    case dtype::f16: return read_as(float16{});
    case dtype::bf16: return read_as(bfloat16{});
    case dtype::f32: return read_as(float{});
    case dtype::f64: return read_as(double{});
    default:
      use([type, source](std::size_t i) { return value_of_byte(type, std::to_integer<std::uint8_t>(source[i])); });
  }
}

template <class T>
void store_as(std::span<const float> numbers, std::byte* target) noexcept {
  for (const float number : numbers) {
    T stored{};
    if constexpr (std::is_class_v<T>) {
      round_into(stored, number);
    } else {
      stored = number;
    }
    std::memcpy(target, &stored, sizeof stored);
    target += sizeof stored;
  }
}

inline void store_floats(std::span<const float> numbers, dtype type, std::byte* target) noexcept {
  switch (type) {
    case dtype::f8_e4m3: return store_as<float8_e4m3>(numbers, target);
    case dtype::f8_e5m2: return store_as<float8_e5m2>(numbers, target);
    case dtype::f16: return store_as<float16>(numbers, target);
    case dtype::bf16: return store_as<bfloat16>(numbers, target);
    default: return store_as<double>(numbers, target);
  }
}

inline constexpr std::size_t conversion_block = 512;

/// Converts through floats, which hold every type but F64 exactly. It requires `is_convertible`, and no alignment.
inline void convert_floats(std::span<const std::byte> source, dtype from, dtype to, std::byte* target) {
  const auto total = source.size() / size_of(from);
  with_floats_of(from, source.data(), [&](auto float_at) {
    if (to == dtype::f32) return fill_past_cache(target, total, float_at);
    std::array<float, conversion_block> numbers;
    for (std::size_t first = 0; first < total; first += numbers.size()) {
      const auto count = std::min(numbers.size(), total - first);
      for (std::size_t i = 0; i < count; ++i) numbers[i] = float_at(first + i);
      store_floats({numbers.data(), count}, to, target + (first * size_of(to)));
    }
  });
}

/// The place of the first finite number that is out of the new type's range.
[[nodiscard]] inline std::optional<std::size_t> first_overflow(std::span<const std::byte> source, dtype from,
                                                               dtype to) {
  if (converts_exactly(from, to)) return std::nullopt;
  std::array<std::byte, conversion_block * sizeof(double)> converted;
  const auto total = source.size() / size_of(from);
  const auto elements = [&](std::size_t first, std::size_t count) {
    return source.subspan(first * size_of(from), count * size_of(from));
  };
  for (std::size_t first = 0; first < total; first += conversion_block) {
    const auto count = std::min(conversion_block, total - first);
    convert_floats(elements(first, count), from, to, converted.data());
    const auto results = std::span{converted}.first(count * size_of(to));
    for (std::size_t place = 0; const auto more = first_special(to, results.subspan(place * size_of(to)), true);
         ++place) {
      place += *more;
      if (!first_special(from, elements(first + place, 1), true)) return first + place;
    }
  }
  return std::nullopt;
}

}  // namespace hookline::detail
