#pragma once

// A TorchScript module's `forward` may change attributes that are neither parameters nor buffers.

#include <hookline/adapters/torch/parameter_tensor.hpp>
#include <hookline/state/state.hpp>

#include <torch/csrc/jit/api/module.h>
#include <torch/nn/module.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace hookline::detail {

/// An attribute that is a number, a bool or a tensor, or an optional one.
struct script_attribute {
  std::string path;
  torch::jit::Module owner;
  std::string name;
  c10::TypeKind kind;
  bool is_optional;
};

[[nodiscard]] inline std::vector<script_attribute> attributes_of(const torch::jit::Module& module) {
  using enum c10::TypeKind;
  std::vector<script_attribute> attributes;
  for (const auto& [path, owner] : module.named_modules()) {
    const auto type = owner.type();
    for (std::size_t i = 0; i < type->numAttributes(); ++i) {
      const auto& name = type->getAttributeName(i);
      if (type->is_parameter(i) || type->is_buffer(i) || name == "training") continue;
      const auto optional = type->getAttribute(i)->cast<c10::OptionalType>();
      const auto kind = (optional ? optional->getElementType() : type->getAttribute(i))->kind();
      if (kind != TensorType && kind != IntType && kind != FloatType && kind != BoolType) continue;
      attributes.push_back(
          {path.empty() ? name : fmt::format("{}.{}", path, name), owner, name, kind, optional != nullptr});
    }
  }
  return attributes;
}

/// Numbers are hyperparameters, so that one that was edited in the script takes effect.
inline void save_attributes(const torch::jit::Module& module, state_writer& writer) {
  for (const auto& attribute : attributes_of(module)) {
    const auto value = attribute.owner.attr(attribute.name);
    if (value.isTensor()) save_parameter_tensor(attribute.path, value.toTensor(), writer);
    const state_writer::scope chosen_by_the_program{writer, mark::hyperparameter};
    if (value.isInt()) writer.write(attribute.path, value.toInt());
    if (value.isDouble()) writer.write(attribute.path, value.toDouble());
    if (value.isBool()) writer.write(attribute.path, value.toBool());
  }
}

[[nodiscard]] inline c10::IValue read_attribute(const script_attribute& attribute, state_reader& reader) {
  if (attribute.is_optional && !reader.contains(attribute.path)) return {};
  if (attribute.kind == c10::TypeKind::IntType) return reader.read_now<std::int64_t>(attribute.path);
  if (attribute.kind == c10::TypeKind::FloatType) return reader.read_now<double>(attribute.path);
  if (attribute.kind == c10::TypeKind::BoolType) return reader.read_now<bool>(attribute.path);
  const auto live = attribute.owner.attr(attribute.name);
  const auto parameters = attribute.owner.parameters();
  const auto on_its_device = live.isTensor()         ? live.toTensor()
                             : parameters.size() > 0 ? *parameters.begin()
                                                     : at::Tensor{};
  at::Tensor value;
  restore_parameter_tensor(attribute.path, value, on_its_device, tensor_fit::any, reader);
  return value;
}

inline void restore_attributes(const torch::jit::Module& module, state_reader& reader) {
  for (auto& attribute : attributes_of(module)) {
    if (reader.is_partial() && !reader.contains(attribute.path)) continue;
    const auto value = read_attribute(attribute, reader);
    if (reader.is_committing()) attribute.owner.setattr(attribute.name, value);
  }
}

/// The members of a C++ module cannot be listed.
inline void save_attributes(const torch::nn::Module& /*module*/, state_writer& /*writer*/) {}
inline void restore_attributes(const torch::nn::Module& /*module*/, state_reader& /*reader*/) {}

}  // namespace hookline::detail
