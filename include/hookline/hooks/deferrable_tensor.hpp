#pragma once

#include <hookline/tensor/traits.hpp>

#include <concepts>
#include <cstddef>
#include <optional>

namespace hookline {

/// A tensor whose traits have a class `deferred_check`, with which a nan_guard need not wait for the device each step.
/// `add` gets the session's own copy of an output, and keeps what it holds now, without waiting. `first_non_finite`
/// waits, returns the place of the first bad value among those added since it was last called, and forgets them all.
template <class T>
concept deferrable_tensor = tensor<T> && requires(typename tensor_traits<T>::deferred_check check, const T& value) {
  check.add(value);
  { check.first_non_finite() } -> std::same_as<std::optional<std::size_t>>;
};

}  // namespace hookline
