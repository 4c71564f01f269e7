#pragma once

#include <hookline/tensor/detail/convert.hpp>
#include <hookline/tensor/dtype.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstddef>
#include <vector>

namespace hookline::detail {

/// Whether one dtype is a real float, and the other is a wider one of 32 or 64 bits.
[[nodiscard]] inline bool is_widening(dtype from, dtype to) noexcept {
  return (to == dtype::f32 || to == dtype::f64) && converts_exactly(from, to);
}

/// A copy of a dense tensor in a wider float.
[[nodiscard]] inline host_tensor widened(const host_tensor& narrow, dtype to) {
  const auto& source = narrow.view();
  std::vector<std::byte> wide(source.size() * size_of(to));
  convert_floats(source.bytes(), source.type, to, wide.data());
  return host_tensor::copy_of(tensor_view{to, source.shape, wide.data()});
}

}  // namespace hookline::detail
