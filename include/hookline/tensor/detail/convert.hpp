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

/// Whether every value of the one type is also a value of the other. It requires `is_convertible`.
[[nodiscard]] constexpr bool converts_exactly(dtype from, dtype to) {
  return bits_in(to) > bits_in(from) && !(from == dtype::f8_e8m0 && to == dtype::f16);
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

/// Converts a block at a time, through floats, which hold every type but F64 exactly. Neither side need be aligned.
class float_converter {
 public:
  static constexpr std::size_t block = 4096;

  /// It requires `is_convertible`.
  float_converter(dtype from, dtype to) noexcept : from_{from}, to_{to} {}

  void convert(std::span<const std::byte> source, std::byte* target) {
    const auto total = source.size() / size_of(from_);
    for (std::size_t done = 0; done < total; done += block) {
      const auto count = std::min(block, total - done);
      widen(source.data() + (done * size_of(from_)), count);
      store(target + (done * size_of(to_)), count);
    }
  }

  /// The place of the first finite number that is out of the new type's range.
  [[nodiscard]] std::optional<std::size_t> first_overflow(std::span<const std::byte> source) {
    std::array<std::byte, block * sizeof(double)> converted;
    const auto step = size_of(from_);
    for (std::size_t first = 0; first * step < source.size(); first += block) {
      const auto count = std::min(block, (source.size() / step) - first);
      const auto part = source.subspan(first * step, count * step);
      convert(part, converted.data());
      const auto results = std::span{converted}.first(count * size_of(to_));
      for (std::size_t place = 0; const auto more = first_special(to_, results.subspan(place * size_of(to_)), true);
           ++place) {
        place += *more;
        if (!first_special(from_, part.subspan(place * step, step), true)) return first + place;
      }
    }
    return std::nullopt;
  }

 private:
  void widen(const std::byte* source, std::size_t count) {
    switch (from_) {
      case dtype::f8_e4m3: return widen_as<float8_e4m3>(source, count);
      case dtype::f8_e5m2: return widen_as<float8_e5m2>(source, count);
      case dtype::f16: return widen_as<float16>(source, count);
      case dtype::bf16: return widen_as<bfloat16>(source, count);
      case dtype::f32: return widen_as<float>(source, count);
      case dtype::f64: return widen_as<double>(source, count);
      default:
        for (std::size_t i = 0; i < count; ++i)
          floats_[i] = value_of_byte(from_, std::to_integer<std::uint8_t>(source[i]));
    }
  }

  template <class T>
  void widen_as(const std::byte* source, std::size_t count) {
    std::array<T, block> given;
    std::memcpy(given.data(), source, count * sizeof(T));
    std::fill(given.begin() + static_cast<std::ptrdiff_t>(count), given.end(), T{});
    with_best_vectors([&] {
      const T* __restrict from = given.data();
      float* __restrict to = floats_.data();
      for (std::size_t i = 0; i < block; ++i) to[i] = static_cast<float>(from[i]);
    });
  }

  void store(std::byte* target, std::size_t count) const {
    switch (to_) {
      case dtype::f8_e4m3: return store_as<float8_e4m3>(target, count);
      case dtype::f8_e5m2: return store_as<float8_e5m2>(target, count);
      case dtype::f16: return store_as<float16>(target, count);
      case dtype::bf16: return store_as<bfloat16>(target, count);
      case dtype::f64: return store_as<double>(target, count);
      default: copy_past_cache(std::as_bytes(std::span{floats_}.first(count)), target);
    }
  }

  template <class T>
  void store_as(std::byte* target, std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      T number{};
      if constexpr (std::is_class_v<T>) {
        round_into(number, floats_[i]);
      } else {
        number = floats_[i];
      }
      std::memcpy(target + (i * sizeof number), &number, sizeof number);
    }
  }

  dtype from_;
  dtype to_;
  std::array<float, block> floats_{};
};

}  // namespace hookline::detail
