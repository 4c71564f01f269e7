#pragma once

#include <hookline/tensor/host_tensor.hpp>

#include <functional>
#include <string>

namespace hookline {

/// A tensor as the debuggers see it. It is a tensor itself.
struct debug_tensor {
  /// What the step gave `watch`, or a name under "feeds/", "outputs/" or "state/". A name that one step watches again
  /// gets "#2", "#3" and so on.
  std::string name;
  host_tensor value;
  std::string source{};       ///< The file and line that watched it, if it was watched.
  bool may_hold_nan = false;  ///< It is state that is marked so.
};

template <>
struct tensor_traits<debug_tensor> {
  static tensor_view view(const debug_tensor& tensor) { return tensor.value.view(); }
};

/// Picks out tensors for `run -f` and `list_tensors -f`. Their values are dense and on the host.
using tensor_filter = std::function<bool(const debug_tensor&)>;

/// The built-in filter. It passes a tensor that holds a NaN or an infinity, unless that is marked may_hold_nan.
[[nodiscard]] bool has_inf_or_nan(const debug_tensor& tensor);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/debug_tensor.ipp>
#endif
