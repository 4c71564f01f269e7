#pragma once

#include <hookline/summary/bytes.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace hookline::detail {

inline void require_real(std::string_view kind, std::string_view tag, const tensor_view& values) {
  if (values.type == dtype::c64) fail("the {} '{}' needs real numbers, and was given {}", kind, tag, describe(values));
}

/// A host tensor's elements in row-major order.
[[nodiscard, gnu::noinline]] inline std::vector<double> doubles_of(std::string_view kind, std::string_view tag,
                                                                   const tensor_view& values) {
  require_real(kind, tag, values);
  const auto dense = host_tensor::dense(values);
  std::vector<double> numbers(values.size());
  visit_real(values.type, [&]<class T>(T) {
    const auto* data = static_cast<const char*>(dense.view().data);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(load<T>(data + (i * sizeof(T))));
  });
  return numbers;
}

/// A diverging run goes on, and its summaries say what they could not show.
inline void report_non_finite(std::string_view kind, std::string_view tag, std::size_t count, std::size_t total) {
  if (count == 0) return;
  log_warning("the {} '{}' leaves out {} of {} values, which are not finite", kind, tag, count, total);
}

}  // namespace hookline::detail
