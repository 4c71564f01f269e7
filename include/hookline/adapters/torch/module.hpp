#pragma once

// Makes a module a state: its parameters and buffers, under the names that Python's state_dict gives them.

#include <hookline/adapters/torch/module_path.hpp>
#include <hookline/adapters/torch/tensor.hpp>
#include <hookline/state/state.hpp>

#include <ATen/Parallel.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/nn/module.h>
#include <torch/version.h>

#include <algorithm>
#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace hookline {
namespace detail {

template <class T>
concept module_object = std::derived_from<T, torch::nn::Module> || std::derived_from<T, torch::jit::Module>;

template <class T>
concept module_handle = requires(T& handle) {
  { handle.get() } -> std::convertible_to<const torch::nn::Module*>;
} || requires(T& handle) {
  { handle.get() } -> std::convertible_to<const torch::jit::Module*>;
};

}  // namespace detail

/// A torch::nn::Module or a TorchScript module, or a holder or smart pointer of one.
template <class T, class Plain = std::remove_cvref_t<T>>
concept torch_module = detail::module_object<Plain> || detail::module_handle<Plain>;

namespace detail {

/// A module's tensors are handles, so LibTorch itself lets a const module change them.
template <torch_module T>
[[nodiscard]] auto& module_of(const T& held) {
  if constexpr (std::derived_from<T, torch::nn::Module>) {
    return static_cast<torch::nn::Module&>(const_cast<T&>(held));
  } else if constexpr (std::derived_from<T, torch::jit::Module>) {
    return static_cast<torch::jit::Module&>(const_cast<T&>(held));
  } else {
    if (!held) fail("a LibTorch module's holder is empty");
    return module_of(*held);
  }
}

[[nodiscard]] inline std::vector<named_tensor> listed(const torch::OrderedDict<std::string, at::Tensor>& tensors) {
  return tensors.items();
}

template <class Policy>
[[nodiscard]] std::vector<named_tensor> listed(const torch::jit::slot_list_impl<Policy>& tensors) {
  std::vector<named_tensor> items;
  for (const auto& [name, value] : tensors) items.emplace_back(name, value);
  return items;
}

[[nodiscard]] std::vector<named_tensor> parameters_of(const module_object auto& module) {
  return listed(module.named_parameters());
}

[[nodiscard]] std::vector<named_tensor> parameters_and_buffers(const module_object auto& module) {
  auto tensors = parameters_of(module);
  for (const auto& buffer : listed(module.named_buffers())) tensors.push_back(buffer);
  return tensors;
}

/// A tied weight is listed under each of its names. `save_state` then stores it once.
void save_module(const module_object auto& module, state_writer& writer) {
  const auto tensors = parameters_and_buffers(module);
  const state_writer::scope registered_by_the_program{writer, mark::fixed};
  for (const auto& item : parameters_of(module)) writer.write(item.key(), at::Tensor{item.value()});
  const state_writer::scope changed_by_each_replica{writer, mark::own_copy};
  for (const auto& item : listed(module.named_buffers())) writer.write(item.key(), at::Tensor{item.value()});

  writer.add_setting("LibTorch's version",
                     fmt::format("{}.{}.{}", TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR, TORCH_VERSION_PATCH));
  writer.add_setting("LibTorch's thread count", std::to_string(at::get_num_threads()));
  if (tensors.empty()) return;
  writer.add_setting(fmt::format("the device of '{}'", writer.path()),
                     c10::DeviceTypeName(tensors[0]->device().type()));
}

/// One name is enough for a tied weight, since that is all that Python's save_model keeps.
inline void restore_tensors(std::vector<named_tensor>& tensors, state_reader& reader) {
  std::unordered_map<const void*, std::string> first_saved_name;
  for (const auto& item : tensors) {
    if (reader.find(item.key()) != nullptr) first_saved_name.try_emplace(item->unsafeGetTensorImpl(), item.key());
  }
  for (auto& item : tensors) {
    const auto first = first_saved_name.find(item->unsafeGetTensorImpl());
    if (first != first_saved_name.end() && first->second != item.key()) {
      const auto* saved = reader.find(item.key());
      if (saved == nullptr) continue;
      const auto ours = saved->bytes();
      const auto theirs = reader.find(first->second)->bytes();
      if (!std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end())) {
        const auto inside = reader.enter(item.key());
        reader.skip();
        reader.refuse(fmt::format("it is tied to '{}', and was saved with other values", first->second));
        continue;
      }
    }
    reader.read(item.key(), item.value());
  }
}

/// A module that is loaded by itself from a whole training state takes its own part, and leaves the rest.
inline void restore_module(std::vector<named_tensor> tensors, state_reader& reader) {
  const auto paths = paths_of_module(tensors, reader);
  if (paths.empty()) return restore_tensors(tensors, reader);
  if (!reader.is_partial()) reader.skip();
  if (paths.size() > 1) {
    return reader.refuse(
        fmt::format("'{}' and '{}' both fit this module; choose one with warm_start's `rename`", paths[0], paths[1]));
  }
  const auto inside = reader.enter(paths.front());
  restore_tensors(tensors, reader);
}

void lerp_module(const module_object auto& average, const module_object auto& value, double weight) {
  const auto averages = parameters_and_buffers(average);
  const auto values = parameters_and_buffers(value);
  if (averages.size() != values.size()) fail("a module and its moving average have different numbers of tensors");
  std::unordered_set<const void*> done;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!done.insert(averages[i]->unsafeGetTensorImpl()).second) continue;
    tensor_traits<at::Tensor>::lerp(*averages[i], *values[i], weight);
  }
}

}  // namespace detail

template <torch_module T>
struct state_traits<T> {
  static void save(const T& module, state_writer& writer) { detail::save_module(detail::module_of(module), writer); }
  static void restore(const T& module, state_reader& reader) {
    detail::restore_module(detail::parameters_and_buffers(detail::module_of(module)), reader);
  }
  static void lerp(const T& average, const T& value, double weight) {
    detail::lerp_module(detail::module_of(average), detail::module_of(value), weight);
  }
};

}  // namespace hookline
