#pragma once

#include <hookline/summary/lazy.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

namespace hookline {

/// A member of an options struct that takes a lazy_tensor, or nothing. It refers to a variable, and keeps a temporary.
class optional_tensor {
 public:
  optional_tensor() = default;
  template <class T>
    requires(!std::same_as<std::remove_cvref_t<T>, optional_tensor>) && lazy_tensor<std::remove_cvref_t<T>>
  optional_tensor(T&& value)  // NOLINT(*-explicit-*, *-forwarding-reference-overload): so that `.faces = faces` works.
      : fetch_{[held = holder<T>{std::forward<T>(value)}] {
          return host_tensor::copy_of(detail::evaluated(held.value));
        }} {}

  /// Whether it was given a tensor.
  explicit operator bool() const noexcept;
  /// Computes the tensor if it is lazy, and copies it to the host. It must have been given one.
  [[nodiscard]] host_tensor fetch() const;

 private:
  template <class T>
  struct holder {
    T value;
  };

  std::function<host_tensor()> fetch_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/optional_tensor.ipp>
#endif
