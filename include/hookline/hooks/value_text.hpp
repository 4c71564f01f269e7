#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <string>

namespace hookline::detail {

/// One element as a number, and a larger tensor as its type, its shape and its first few.
[[nodiscard]] inline std::string tensor_text(const tensor_view& dense) {
  constexpr std::size_t most = 6;
  if (dense.type == dtype::c64) return describe(dense);
  std::string elements;
  for (std::size_t i = 0; i < std::min(dense.size(), most); ++i) {
    elements += fmt::format("{}{:.6g}", i == 0 ? "" : ", ", element_at(dense, i));
  }
  if (dense.size() == 1) return elements;
  return fmt::format("{} {{{}{}}}", describe(dense), elements, dense.size() > most ? ", ..." : "");
}

/// An output as a log line shows it.
template <class T>
[[nodiscard]] std::string value_text(const T& value) {
  if constexpr (tensor<T> && !std::integral<T>) {
    return tensor_text(host_tensor::dense(value).view());
  } else {
    return fmt::format("{}", value);
  }
}

/// Such as "loss = 0.25, accuracy = 0.9".
template <key_name... Names>
[[nodiscard]] std::string values_text([[maybe_unused]] const auto& values) {
  std::string text;
  ((text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", Names.view(), value_text(values[key<Names>{}]))), ...);
  return text;
}

}  // namespace hookline::detail
