#pragma once

// Finds a module's entries in a file that holds a whole training state.

#include <hookline/adapters/torch/tensor.hpp>
#include <hookline/state/state.hpp>

#include <torch/ordered_dict.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

using named_tensor = torch::OrderedDict<std::string, at::Tensor>::Item;

/// The paths that stand before this last part of a name. Each is empty, or ends in a dot.
[[nodiscard]] inline std::vector<std::string> paths_before(std::string_view ending, state_reader& reader) {
  std::vector<std::string> paths;
  for (auto name : reader.list(false)) {
    if (!name.ends_with(ending)) continue;
    name.remove_suffix(ending.size());
    if (name.empty() || name.ends_with('.')) paths.emplace_back(name);
  }
  return paths;
}

/// The models of the file's torch_states. In a checkpoint that has none, the members that have this tensor.
[[nodiscard]] inline std::vector<std::string> saved_models(std::string_view tensor_name, state_reader& reader) {
  std::vector<std::string> models;
  for (const auto& path : paths_before("generators.cpu", reader)) {
    if (reader.contains(path + "model")) models.push_back(path + "model");
  }
  const auto is_reserved = [](const saved_entry& saved) { return saved.name.starts_with(reserved_prefix); };
  if (!models.empty() || std::ranges::none_of(reader.index(), is_reserved)) return models;
  for (const auto& path : paths_before(tensor_name, reader)) models.push_back(path.substr(0, path.size() - 1));
  return models;
}

/// The paths at which a module that is loaded by itself may lie. There are none if the file has its names as they are.
/// Of several models, only those count that have all of its names and shapes.
[[nodiscard]] inline std::vector<std::string> paths_of_module(const std::vector<named_tensor>& tensors,
                                                              state_reader& reader) {
  const auto is_saved = [&](const named_tensor& item) { return reader.find(item.key()) != nullptr; };
  if (!reader.is_at_top() || tensors.empty() || std::ranges::any_of(tensors, is_saved)) return {};
  auto models = saved_models(tensors.front().key(), reader);
  if (models.size() == 1) return models;
  std::erase_if(models, [&](const std::string& path) {
    const auto inside = reader.enter(path);
    return !std::ranges::all_of(tensors, [&](const named_tensor& item) {
      return is_saved(item) && reader.find(item.key())->shape == view_of(item.value()).shape;
    });
  });
  return models;
}

}  // namespace hookline::detail
