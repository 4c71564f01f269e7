#pragma once

// The gradients that parameters hold between steps are state: the next step may add to them, and an optimizer treats a
// gradient of zeros otherwise than none.

#include <hookline/adapters/torch/parameter_tensor.hpp>
#include <hookline/state/state.hpp>

#include <map>
#include <string>

namespace hookline {
namespace detail {

/// Each parameter once, by the name under which its gradient and its optimizer's state are saved.
using parameter_map = std::map<std::string, at::Tensor>;

struct saved_gradients {
  const parameter_map& parameters;
};

}  // namespace detail

template <>
struct state_traits<detail::saved_gradients> {
  static void save(detail::saved_gradients all, state_writer& writer) {
    for (const auto& [name, parameter] : all.parameters) {
      if (parameter.defined()) detail::save_parameter_tensor(name, parameter.grad(), writer);
    }
  }

  static void restore(detail::saved_gradients all, state_reader& reader) {
    for (const auto& [name, parameter] : all.parameters) {
      if (!parameter.defined()) continue;
      detail::restore_parameter_tensor(name, parameter.mutable_grad(), parameter, detail::tensor_fit::like_or_absent,
                                       reader);
    }
  }
};

namespace detail {

/// A step that was passed over leaves its NaNs here, where they do no harm.
inline void save_gradients(const parameter_map& parameters, state_writer& writer) {
  const auto inside = writer.enter("gradients");
  const state_writer::scope each_replicas_own{writer, mark::per_replica};
  const state_writer::scope unchecked{writer, mark::may_hold_nan};
  const state_writer::scope ahead_of_the_update{writer, mark::changes_at_any_time};
  writer.write_element(saved_gradients{parameters});
}

/// A warm start takes none. A file that says nothing of gradients leaves them as they are.
inline void restore_gradients(const parameter_map& parameters, state_reader& reader) {
  if (reader.is_partial() || !reader.contains("gradients")) return;
  const auto inside = reader.enter("gradients");
  reader.rules().keep_per_replica ? reader.skip() : reader.read(saved_gradients{parameters});
}

}  // namespace detail
}  // namespace hookline
