#pragma once

// These look at bits, never at values, so -ffast-math cannot remove them.

#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace hookline {

/// A value that must be finite, or must not be NaN, was not.
class HOOKLINE_PROCESS_WIDE non_finite_error : public error {
 public:
  non_finite_error(const std::string& message, std::string name, std::int64_t step)
      : error{message}, name_{std::make_shared<const std::string>(std::move(name))}, step_{step} {}

  /// The output's key, or the state's entry.
  [[nodiscard]] const std::string& name() const noexcept { return *name_; }
  [[nodiscard]] std::int64_t step() const noexcept { return step_; }

 private:
  std::shared_ptr<const std::string> name_;
  std::int64_t step_;
};

namespace detail {

/// clang recognises a test of a number's bits, and removes it under -ffast-math, so there they go through memory.
template <class Bits, class Real>
[[nodiscard]] Bits opaque_bits(Real value) noexcept {
#ifdef __clang__
  const volatile union {
    Real number;
    Bits bits;
  } stored{value};
  return stored.bits;
#else
  return std::bit_cast<Bits>(value);
#endif
}

}  // namespace detail

[[nodiscard]] inline bool is_finite(float value) noexcept {
  return (~detail::opaque_bits<std::uint32_t>(value) & 0x7F800000U) != 0;
}
[[nodiscard]] inline bool is_finite(double value) noexcept {
  return (~detail::opaque_bits<std::uint64_t>(value) & 0x7FF0000000000000U) != 0;
}
[[nodiscard]] inline bool is_nan(double value) noexcept {
  return detail::opaque_bits<std::uint64_t>(value) << 1U > 0x7FF0000000000000U << 1U;
}

namespace detail {

/// The first element whose bits, without the sign, exceed the limit.
template <class Bits>
[[nodiscard]] std::optional<std::size_t> first_above(std::span<const std::byte> bytes, Bits limit) {
  return with_best_vectors([=]() -> std::optional<std::size_t> {
    const auto is_above = [=](std::size_t i) {
      Bits bits;
      std::memcpy(&bits, bytes.data() + (i * sizeof bits), sizeof bits);
      return static_cast<Bits>(bits & std::numeric_limits<Bits>::max()) > limit;
    };
    constexpr std::size_t block = 256;
    const std::size_t count = bytes.size() / sizeof(Bits);
    std::size_t i = 0;
    for (; i + block <= count; i += block) {
      Bits found = 0;
      for (std::size_t j = 0; j < block; ++j) found |= is_above(i + j) ? Bits{-1} : Bits{0};
      if (found != 0) break;
    }
    for (; i < count; ++i) {
      if (is_above(i)) return i;
    }
    return std::nullopt;
  });
}

[[nodiscard]] inline std::optional<std::size_t> first_special(dtype type,
                                                                             std::span<const std::byte> bytes,
                                                                             bool infinity_too) {
  const auto above_infinity = [&]<class Bits>(Bits infinity) {
    return first_above(bytes, static_cast<Bits>(infinity - (infinity_too ? 1 : 0)));
  };
  switch (type) {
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

/// Takes a view on the host. Its elements are put in row-major order only if there is a place to report.
[[nodiscard]] inline std::optional<std::size_t> first_special_in(const tensor_view& view,
                                                                                bool infinity_too) {
  if (view.is_dense()) return first_special(view.type, view.bytes(), infinity_too);
  const auto scan = [=](const tensor_view& order) {
    return first_special(order.type, host_tensor::dense(order).view().bytes(), infinity_too);
  };
  return scan(in_memory_order(view)) ? scan(view) : std::nullopt;
}

template <tensor T>
[[nodiscard]] std::optional<std::size_t> first_special(const T& value, bool infinity_too) {
  const auto view = view_of(value);
  if (!is_floating(view.type)) return std::nullopt;
  if (view.is_on_host()) return first_special_in(view, infinity_too);
  return first_special_in(host_tensor::copy_of(value).view(), infinity_too);
}

}  // namespace detail

/// The place of the first NaN in row-major order.
template <tensor T>
[[nodiscard]] std::optional<std::size_t> first_nan(const T& value) {
  return detail::first_special(value, false);
}

/// The place of the first NaN or infinity in row-major order.
template <tensor T>
[[nodiscard]] std::optional<std::size_t> first_non_finite(const T& value) {
  return detail::first_special(value, true);
}

}  // namespace hookline
