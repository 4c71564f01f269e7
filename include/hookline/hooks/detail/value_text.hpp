#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <string>
#include <string_view>

namespace hookline::detail {

/// One element as a number, and a larger tensor as its type, its shape and its first few.
[[nodiscard]] std::string tensor_text(const tensor_view& dense);

[[nodiscard]] std::string number_text(double number);

/// An output as a log line shows it.
template <class T>
[[nodiscard]] std::string value_text(const T& value) {
  if constexpr (std::floating_point<T>) {
    return number_text(value);
  } else if constexpr (tensor<T> && !std::integral<T>) {
    return tensor_text(host_tensor::dense(value).view());
  } else {
    return fmt::format("{}", value);
  }
}

/// Adds one "name = value" to a list of them.
void append_value(std::string& list, std::string_view name, std::string_view value);

/// Such as "loss = 0.25, accuracy = 0.9".
template <key_name... Names>
[[nodiscard]] std::string values_text([[maybe_unused]] const auto& values) {
  std::string text;
  (append_value(text, Names.view(), value_text(values[key<Names>{}])), ...);
  return text;
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/value_text.ipp>
#endif
