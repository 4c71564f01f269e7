#pragma once

#include <hookline/training/detail/predictions.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hookline::detail {

HOOKLINE_INLINE std::vector<host_tensor> rows_of(const host_tensor& copy) {
  const auto& dense = copy.view();
  if (dense.rank() == 0) fail("a prediction for a batch has one row for each example, and this is {}", describe(dense));
  tensor_view row{dense.type, extents{std::span{dense.shape.begin() + 1, dense.shape.end()}}, nullptr};
  std::vector<host_tensor> rows;
  rows.reserve(static_cast<std::size_t>(dense.shape[0]));
  const auto row_size = row.size_bytes();
  for (std::int64_t i = 0; i < dense.shape[0]; ++i) {
    row.data = static_cast<const std::byte*>(dense.data) + (static_cast<std::size_t>(i) * row_size);
    rows.push_back(copy.part(row));
  }
  return rows;
}

}  // namespace hookline::detail
