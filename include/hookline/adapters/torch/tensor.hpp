#pragma once

// Makes torch::Tensor a tensor, of any layout and on any device. A dtype that safetensors lacks is seen as one that
// holds it exactly: the other complex types as pairs along a last axis, and the other narrow types as float.

#include <hookline/adapters/torch/channel.hpp>
#include <hookline/adapters/torch/dtype.hpp>
#include <hookline/state/detail/lerp_numbers.hpp>
#include <hookline/state/state.hpp>
#include <hookline/tensor/scan.hpp>

#include <torch/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// How an undefined tensor is seen and saved: as an empty one that no program has a use for.
inline constexpr tensor_view undefined_tensor{dtype::boolean, {0, 0, 0}, nullptr};

[[nodiscard]] inline bool is_undefined(const tensor_view& view) noexcept {
  return view.type == undefined_tensor.type && view.shape == undefined_tensor.shape;
}

[[nodiscard]] inline extents extents_of(at::IntArrayRef sizes) {
  return extents{std::span{sizes.data(), sizes.size()}};
}
[[nodiscard]] inline at::IntArrayRef sizes_of(const extents& shape) { return {shape.begin(), shape.end()}; }

[[nodiscard]] inline bool is_seen_as_pairs(const at::Tensor& value) {
  return value.is_complex() && !dtype_from_torch(value.scalar_type());
}

/// Whether the tensor's memory holds the very elements that its view describes, at its strides.
[[nodiscard]] inline bool is_stored_as_seen(const at::Tensor& value) {
  return value.layout() == at::kStrided && !value.is_conj() && !value.is_neg() &&
         dtype_from_torch(value.scalar_type()).has_value();
}

/// A CPU tensor over someone else's elements, which lie in row-major order.
[[nodiscard]] inline at::Tensor borrow_as_torch(const tensor_view& like, const void* data) {
  return at::from_blob(const_cast<void*>(data), sizes_of(like.shape), dtype_to_torch(like.type).value());
}

/// The same numbers on the same device, strided, and with nothing left to apply to them.
[[nodiscard]] inline at::Tensor materialised(const at::Tensor& value) {
  const auto plain = value.is_quantized() ? value.dequantize() : value.detach();
  return (plain.layout() == at::kStrided ? plain : plain.to_dense()).resolve_conj().resolve_neg();
}

[[nodiscard]] inline at::Tensor in_sparse_layout_of(const at::Tensor& model, const at::Tensor& dense) {
  const auto block = [&] { return model.values().sizes().slice(1, 2).vec(); };
  switch (model.layout()) {
    case at::kSparseCsr: return dense.to_sparse_csr();
    case at::kSparseCsc: return dense.to_sparse_csc();
    case at::kSparseBsr: return dense.to_sparse_bsr(block());
    case at::kSparseBsc: return dense.to_sparse_bsc(block());
    default: return dense.to_sparse(model.sparse_dim());
  }
}

/// Keeps one number for each value, on its device, where no later step can change it. The usual loss is a number that
/// nothing else refers to once its step has returned, and keeping that takes no operation on the device at all.
class torch_deferred_check {
 public:
  void add(const at::Tensor& value) { numbers_.push_back(can_keep(value) ? value : finite_only_if_all_are(value)); }

  [[nodiscard]] std::optional<std::size_t> first_non_finite() {
    if (numbers_.empty()) return std::nullopt;
    const auto numbers = at::stack(std::exchange(numbers_, {})).cpu().to(at::kDouble);
    return hookline::first_non_finite(tensor_view{numbers.data_ptr<double>(), {numbers.numel()}});
  }

 private:
  [[nodiscard]] static bool is_plain_number(const at::Tensor& value) {
    return value.dim() == 0 && value.layout() == at::kStrided && value.is_floating_point() && value.element_size() > 1;
  }

  /// Storage that cannot be resized is borrowed, as by from_blob, and its owner may write to it.
  [[nodiscard]] static bool can_keep(const at::Tensor& value) {
    if (!is_plain_number(value) || value.requires_grad() || value.use_count() != 1) return false;
    const auto& storage = value.storage();
    return storage.use_count() == 1 && storage.resizable() && storage.nbytes() == value.nbytes();
  }

  [[nodiscard]] static at::Tensor finite_only_if_all_are(const at::Tensor& value) {
    auto numbers = materialised(value);
    if (numbers.is_complex()) numbers = at::view_as_real(numbers);
    if (numbers.element_size() == 1) numbers = numbers.to(at::kFloat);
    // On a GPU, the smallest kernel is quicker to launch than a copy.
    return numbers.dim() == 0 ? numbers.neg() : numbers.mul(0).sum();
  }

  std::vector<at::Tensor> numbers_;
};

}  // namespace detail

template <>
struct tensor_traits<at::Tensor> {
  using deferred_check = detail::torch_deferred_check;

  /// Never waits for a device.
  static tensor_view view(const at::Tensor& value) {
    if (!value.defined()) return detail::undefined_tensor;
    auto shape = detail::extents_of(value.sizes());
    if (const auto type = detail::dtype_from_torch(value.scalar_type())) {
      if (!(value.is_cpu() || value.is_cuda()) || !detail::is_stored_as_seen(value)) return {*type, shape, nullptr};
      return {*type, shape, detail::extents_of(value.strides()), value.is_cpu() ? value.data_ptr() : nullptr};
    }
    if (value.is_complex()) {
      shape.push_back(2);
      return {detail::dtype_from_torch(c10::toRealValueType(value.scalar_type())).value_or(dtype::f32), shape, nullptr};
    }
    if (value.is_floating_point() || value.is_quantized()) return {dtype::f32, shape, nullptr};
    detail::fail("a tensor of LibTorch's type {} holds no numbers to read", c10::toString(value.scalar_type()));
  }

  /// Only a CUDA tensor has one, and only if its elements need no conversion.
  static const void* device_address(const at::Tensor& value) {
    return value.defined() && value.is_cuda() && detail::is_stored_as_seen(value) ? value.data_ptr() : nullptr;
  }

  static device_reader* reader(const at::Tensor& value) {
    return &detail::staged_reader<detail::torch_channel>::of(value.device().index());
  }

  /// An output shares its elements with the original, and lets go of the graph.
  static at::Tensor own(const at::Tensor& value) { return value.requires_grad() ? value.detach() : value; }

  static void to_host(const at::Tensor& value, std::span<std::byte> bytes) {
    const auto source = detail::materialised(value);
    detail::borrow_as_torch(view(value), bytes.data())
        .copy_(detail::is_seen_as_pairs(source) ? at::view_as_real(source) : source);
  }

  static void from_host(at::Tensor& value, std::span<const std::byte> bytes) {
    const at::NoGradGuard no_grad;
    auto source = detail::borrow_as_torch(view(value), bytes.data());
    if (detail::is_seen_as_pairs(value)) source = at::view_as_complex(source);
    if (value.layout() == at::kStrided) {
      value.copy_(source);
    } else if (value.is_mkldnn()) {
      value.copy_(source.to_mkldnn());
    } else {
      const auto sparse = detail::in_sparse_layout_of(value, source.to(value.device(), value.scalar_type()));
      value.resize_as_sparse_(sparse).copy_(sparse);
    }
  }

  /// A moving average's update, on the tensors' own device. The average may be of a wider type than the value.
  static void lerp(const at::Tensor& average, const at::Tensor& given, double weight) {
    if (!given.defined()) return;
    const at::NoGradGuard no_grad;
    const bool is_fractional = average.is_floating_point() || average.is_complex();
    if (is_fractional && average.element_size() < 4) {
      detail::fail("a moving average in {} would round its updates away; keep the average in float32",
                   c10::toString(average.scalar_type()));
    }
    if (average.sizes() != given.sizes()) detail::refuse_changed_shape();
    const auto value = given.to(average.scalar_type());
    if (!is_fractional || weight == 1) {
      average.copy_(value);
    } else if (given.requires_grad()) {
      average.lerp_(value, weight);
    } else if (detail::lerp_in_place(view(average), view(value), weight)) {  // One pass instead of four.
      if (!average.is_inference()) average.unsafeGetTensorImpl()->bump_version();
    } else {  // A buffer may be a mask of infinities, which lerp_ would turn into NaNs.
      average.add_(value.sub(average).masked_fill_(value.eq(average), 0), weight);
    }
  }

  static bool can_resize(const at::Tensor& value, const tensor_view& like) {
    if (!value.defined() || detail::is_undefined(like)) return detail::dtype_to_torch(like.type).has_value();
    return value.layout() == at::kStrided && detail::dtype_from_torch(value.scalar_type()) == like.type;
  }

  /// A defined tensor stays the same tensor, on the same device. An undefined one is made on the CPU.
  static void resize(at::Tensor& value, const tensor_view& like) {
    if (detail::is_undefined(like)) {
      value.reset();
    } else if (value.defined()) {
      value.set_data(at::empty(detail::sizes_of(like.shape), value.options()));
    } else {
      value = at::empty(detail::sizes_of(like.shape), detail::dtype_to_torch(like.type).value());
    }
  }
};

/// As any tensor, except that a quantized one would not come back with its scale.
template <>
struct state_traits<at::Tensor> {
  static constexpr const char* quantized = "a quantized tensor cannot be state; keep its int_repr() and its scale";

  static void save(const at::Tensor& value, state_writer& writer) {
    if (value.is_quantized()) detail::fail("{}: {}", writer.path(), quantized);
    writer.add_tensor(value);
  }

  static void restore(at::Tensor& value, state_reader& reader) {
    if (!value.is_quantized()) return detail::restore_tensor(value, reader);
    reader.skip();
    reader.refuse(quantized);
  }
};

}  // namespace hookline
