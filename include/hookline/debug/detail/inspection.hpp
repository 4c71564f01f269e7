#pragma once

// What the prompt's commands say about one step's tensors.

#include <hookline/debug/detail/command_line.hpp>
#include <hookline/debug/detail/element_printer.hpp>
#include <hookline/debug/detail/number_text.hpp>
#include <hookline/debug/detail/slice.hpp>
#include <hookline/debug/detail/step_tensors.hpp>
#include <hookline/debug/detail/tensor_statistics.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

using tensor_list = std::vector<const debug_tensor*>;

/// One line a tensor: its name, its type, a scalar's value or the first value that is not finite, and its source.
[[nodiscard]] inline std::string tensor_table(const tensor_list& tensors, bool shows_all = false) {
  constexpr std::size_t most_lines = 50;
  constexpr std::size_t widest = 40;
  const auto shown = std::span{tensors}.first(shows_all ? tensors.size() : std::min(tensors.size(), most_lines));
  const auto columns_of = [](const debug_tensor& tensor) -> std::array<std::string, 4> {
    const auto& view = tensor.value.view();
    const auto notable = view.size() == 1 ? 0 : first_non_finite(view);
    return {printable(tensor.name), describe(view), notable ? number_and_place(view, *notable) : "",
            printable(tensor.source)};
  };
  std::vector<std::array<std::string, 4>> rows;
  std::array<std::size_t, 4> widths{};
  for (const auto* tensor : shown) {
    const auto& row = rows.emplace_back(columns_of(*tensor));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), widest));
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) table += fmt::format("  {:{}}", row[i], widths[i]);
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  if (shown.size() == tensors.size()) return table;
  return table +
         fmt::format("  and {} more; give list_tensors a pattern, or -a for all\n", tensors.size() - shown.size());
}

/// The tensor of this name, as it is or as it is listed, or else the first that has it after its group. Null if none.
[[nodiscard]] inline const debug_tensor* find_tensor(const tensor_list& tensors, std::string_view name) {
  const debug_tensor* in_a_group = nullptr;
  for (const auto* tensor : tensors) {
    if (tensor->name == name || printable(tensor->name) == name) return tensor;
    if (in_a_group == nullptr && without_group(tensor->name) == name) in_a_group = tensor;
  }
  return in_a_group;
}

[[noreturn]] inline void fail_to_find(const tensor_list& tensors, std::string_view name) {
  constexpr std::size_t most_hints = 3;
  constexpr std::size_t stem = 3;
  std::string hints;
  std::size_t count = 0;
  for (const auto* tensor : tensors) {
    if (tensor->name.find(name.substr(0, stem)) == std::string::npos || count++ >= most_hints) continue;
    hints += (hints.empty() ? "did you mean " : " or ") + excerpt(printable(tensor->name));
  }
  fail("there is no '{}' here; {}", excerpt(name), hints.empty() ? "`list_tensors` shows what there is" : hints + '?');
}

enum class verbosity : std::uint8_t { statistics, usual, everything };

/// A heading, the elements and their statistics. `wanted` is a name, perhaps with a slice after it.
[[nodiscard]] inline std::string tensor_printout(const tensor_list& tensors, std::string_view wanted, verbosity level) {
  constexpr std::size_t usual_elements = 200;
  constexpr std::size_t most_elements = 100'000;
  const auto bracket = find_tensor(tensors, wanted) != nullptr ? std::string_view::npos : wanted.rfind('[');
  const auto* tensor = find_tensor(tensors, wanted.substr(0, bracket));
  if (tensor == nullptr) fail_to_find(tensors, wanted.substr(0, bracket));

  const auto slice = wanted.substr(std::min(bracket, wanted.size()));
  if (!slice.empty() && !slice.ends_with(']')) fail("a slice ends with ], as in [0, 2:5]");
  const auto& whole = tensor->value.view();
  const auto part = host_tensor::dense(slice.empty() ? whole : slice_of(whole, slice.substr(1, slice.size() - 2)));
  const auto& view = part.view();
  if (level == verbosity::everything && view.size() > most_elements) {
    fail("{} has {} elements, and -a prints at most {}; take a slice", describe(view), view.size(), most_elements);
  }

  auto text = fmt::format("{}{}: {}{}{}\n", printable(tensor->name), slice, describe(view),
                          tensor->source.empty() ? "" : ", watched at ", printable(tensor->source));
  if (level != verbosity::statistics) {
    text += element_printer::print(view, level == verbosity::everything ? most_elements : usual_elements);
  }
  return view.size() > 1 || level == verbosity::statistics ? text + statistics_text(view) : text;
}

}  // namespace hookline::detail
