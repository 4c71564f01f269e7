#pragma once

#include <hookline/tensor/dtype.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace hookline::detail {

/// Whether one dtype is a real float, and the other is a wider one of 32 or 64 bits.
[[nodiscard]] inline bool is_widening(dtype from, dtype to) noexcept {
  return (to == dtype::f32 || to == dtype::f64) && is_floating(from) && size_of(from) < size_of(to);
}

/// A copy of a dense tensor in a wider float.
[[nodiscard]] inline host_tensor widened(const host_tensor& narrow, dtype to) {
  const auto& source = narrow.view();
  const auto as = [&]<class Wide>(std::vector<Wide> wide) {
    visit_real(source.type, [&]<class Narrow>(Narrow /*type*/) {
      std::ranges::transform(std::span{static_cast<const Narrow*>(source.data), wide.size()}, wide.begin(),
                             [](Narrow number) { return static_cast<Wide>(number); });
    });
    return host_tensor::copy_of(tensor_view{to, source.shape, wide.data()});
  };
  return to == dtype::f32 ? as(std::vector<float>(source.size())) : as(std::vector<double>(source.size()));
}

}  // namespace hookline::detail
