#pragma once

// These look at bits, never at values, so -ffast-math cannot remove them.

#include <hookline/support/error.hpp>
#include <hookline/tensor/detail/erased_tensor.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace hookline {

/// A value that must be finite, or must not be NaN, was not.
class HOOKLINE_PROCESS_WIDE non_finite_error : public error {
 public:
  non_finite_error(const std::string& message, std::string name, std::int64_t step);
  non_finite_error(const non_finite_error& other) noexcept;
  non_finite_error& operator=(const non_finite_error& other) noexcept;
  ~non_finite_error() override;

  /// The output's key, or the name of the state's entry.
  [[nodiscard]] const std::string& name() const noexcept;
  /// The step at which the value was not finite.
  [[nodiscard]] std::int64_t step() const noexcept { return step_; }

 private:
  std::shared_ptr<const std::string> name_;
  std::int64_t step_;
};

namespace detail {

/// clang recognises a test of a number's bits, and removes it under -ffast-math, so there they go through memory.
template <class Bits, class Real>
[[nodiscard]] Bits opaque_bits(Real value) noexcept {
#ifdef HOOKLINE_CLANG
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

/// Whether the number is neither a NaN nor an infinity, under any compiler flags.
[[nodiscard]] inline bool is_finite(float value) noexcept {
  return (~detail::opaque_bits<std::uint32_t>(value) & 0x7F800000U) != 0;
}
[[nodiscard]] inline bool is_finite(double value) noexcept {
  return (~detail::opaque_bits<std::uint64_t>(value) & 0x7FF0000000000000U) != 0;
}

/// Whether the number is a NaN, under any compiler flags.
[[nodiscard]] inline bool is_nan(double value) noexcept {
  return detail::opaque_bits<std::uint64_t>(value) << 1U > 0x7FF0000000000000U << 1U;
}

namespace detail {

/// The place of the first NaN among these elements. With `infinity_too`, an infinity counts as well.
[[nodiscard]] std::optional<std::size_t> first_special(dtype type, std::span<const std::byte> bytes, bool infinity_too);

/// The same for any tensor, with the place counted in row-major order.
[[nodiscard]] std::optional<std::size_t> first_special(const erased_tensor& source, bool infinity_too);

}  // namespace detail

/// The place of the first NaN in row-major order, if there is one.
template <tensor T>
[[nodiscard]] std::optional<std::size_t> first_nan(const T& value) {
  return detail::first_special(detail::erased_tensor::of(value), false);
}

/// The place of the first NaN or infinity in row-major order, if there is one.
template <tensor T>
[[nodiscard]] std::optional<std::size_t> first_non_finite(const T& value) {
  return detail::first_special(detail::erased_tensor::of(value), true);
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/scan.ipp>
#endif
