#pragma once

// Saves a tensor that training makes for a parameter, such as its gradient or its momentum. A restore has to make that
// anew, on the parameter's device. A sparse one keeps its very entries, whose order decides how their sum is rounded.

#include <hookline/adapters/torch/tensor.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// An undefined tensor has no entry.
inline void save_parameter_tensor(std::string_view name, const at::Tensor& value, state_writer& writer) {
  if (!value.defined()) return;
  if (!value.is_sparse()) return writer.write(name, at::Tensor{value});
  const auto inside = writer.enter(name);
  writer.write("indices", value.detach()._indices());
  writer.write("values", value.detach()._values());
  writer.write("shape", at::tensor(value.sizes()));
  writer.write("is_coalesced", value.is_coalesced());
}

/// Reads the sparse tensor at the present path, on the CPU. If it is refused, the result is undefined.
[[nodiscard]] inline at::Tensor read_sparse(state_reader& reader) {
  const auto indices = reader.read_now<at::Tensor>("indices");
  const auto values = reader.read_now<at::Tensor>("values");
  const auto shape = reader.read_now<std::vector<std::int64_t>>("shape");
  const auto is_coalesced = reader.read_now<bool>("is_coalesced");
  if (!indices.defined() || !values.defined()) return {};
  try {
    auto sparse = at::sparse_coo_tensor(indices, values, shape, values.options().layout(at::kSparse));
    const auto limits = at::tensor(sparse.sizes().slice(0, sparse.sparse_dim())).unsqueeze(1);
    if (indices.ge(0).logical_and(indices.lt(limits)).all().item<bool>()) return sparse._coalesced_(is_coalesced);
    reader.refuse("an index of this sparse tensor lies outside its shape");
  } catch (const c10::Error& refusal) {
    reader.refuse(refusal.what_without_backtrace());
  }
  return {};
}

enum class tensor_fit : std::uint8_t {
  any,             ///< It may have any dtype and shape, or be undefined.
  like_or_absent,  ///< If it is defined, it has its parameter's dtype and shape.
  like,            ///< It is always defined, with its parameter's dtype and shape.
};

/// The tensor is overwritten in place if it has the saved dtype and shape. With `tensor_fit::any`, the parameter may be
/// undefined. It need not have been restored yet.
inline void restore_parameter_tensor(std::string_view name, at::Tensor& value, const at::Tensor& parameter,
                                     tensor_fit fit, state_reader& reader) {
  const auto* saved = reader.find(name);
  const bool is_absent = !reader.contains(name);
  const auto inside = reader.enter(name);
  const bool is_like = fit != tensor_fit::any;
  const bool has_fixed_shape = is_like && !reader.resizes() && parameter.numel() != 0;
  const auto placed = [&](const at::Tensor& made) {
    return parameter.defined() ? made.to(parameter.device(), (is_like ? parameter : made).scalar_type()) : made;
  };
  const auto matches = [&](const at::Tensor& live) {
    const auto view = view_of(live);
    return live.defined() && live.layout() == at::kStrided && view.type == saved->type && view.shape == saved->shape;
  };

  if (is_absent && fit != tensor_fit::like) {
    if (reader.is_committing() && !reader.is_partial()) value.reset();
  } else if (saved == nullptr && !is_absent) {
    const auto sparse = read_sparse(reader);
    if (!sparse.defined()) return;
    if (has_fixed_shape && sparse.sizes() != parameter.sizes())
      return reader.refuse(view_of(parameter), view_of(sparse));
    if (reader.is_committing()) value = placed(sparse);
  } else if (reader.is_checking()) {
    reader.read(is_like ? at::Tensor{parameter} : at::Tensor{});  // This allocates nothing.
  } else if (saved != nullptr && matches(value)) {
    reader.read(value);
  } else if (saved == nullptr || has_fixed_shape || matches(parameter)) {
    if (saved != nullptr || !value.defined()) value = at::zeros_like(parameter.detach());
    reader.read(value);
  } else {
    at::Tensor made;
    reader.read(made);
    value = placed(made);
  }
}

}  // namespace hookline::detail
