#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/view.hpp>

#include <concepts>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Strings in row-major order, with a shape.
struct string_tensor {
  std::vector<std::string> strings;
  extents shape;
};

namespace detail {

template <class T>
concept string_like = std::convertible_to<const T&, std::string_view>;

template <class T>
concept string_list = std::ranges::range<const T> && string_like<std::ranges::range_value_t<const T>>;

template <class T>
concept string_table = std::ranges::range<const T> && string_list<std::ranges::range_value_t<const T>>;

/// A string, a range of them, a range of such rows, or a string_tensor.
template <class T>
concept strings = string_like<T> || string_list<T> || string_table<T> || std::same_as<T, string_tensor>;

template <strings T>
[[nodiscard]] string_tensor strings_of(const T& value) {
  string_tensor all;
  if constexpr (string_like<T>) {
    all.strings.emplace_back(std::string_view{value});
  } else if constexpr (string_list<T>) {
    for (const auto& item : value) all.strings.emplace_back(std::string_view{item});
    all.shape = {all.strings.size()};
  } else if constexpr (string_table<T>) {
    all.shape = {0, 0};
    for (const auto& row : value) {
      const auto cells = strings_of(row);
      if (all.shape[0]++ > 0 && cells.shape[0] != all.shape[1]) fail("the rows of a table must be equally long");
      all.shape[1] = cells.shape[0];
      all.strings.insert(all.strings.end(), cells.strings.begin(), cells.strings.end());
    }
  } else {
    all = value;
  }
  return all;
}

}  // namespace detail

}  // namespace hookline
