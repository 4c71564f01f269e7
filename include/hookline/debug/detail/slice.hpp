#pragma once

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The parts between separators, without the spaces round them.
[[nodiscard]] inline std::vector<std::string_view> split_and_trim(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find(separator, start), text.size());
    auto part = text.substr(start, end - start);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

/// The elements that a slice takes from one axis.
struct axis_slice {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
  bool drops_axis = false;

  /// From "2", "1:-1" or "::2", which mean what they do in NumPy.
  [[nodiscard]] static axis_slice of(std::string_view text, std::int64_t size) {
    const auto parts = split_and_trim(text, ':');
    const auto number = [&](std::size_t i) -> std::optional<std::int64_t> {
      if (parts.size() > 1 && (i >= parts.size() || parts[i].empty())) return std::nullopt;
      const auto parsed = parse_number<std::int64_t>(parts[i]);
      if (!parsed || parts.size() > 3) fail("'{}' is not an index or a range; slices look like [0, 2:5, ::2]", text);
      return parsed;
    };
    if (parts.size() == 1) {
      const auto index = *number(0);
      if (index < -size || index >= size) fail("index {} is outside an axis of length {}", index, size);
      return {index < 0 ? index + size : index, 1, 1, true};
    }
    if (number(2) == 0) fail("the step in '{}' must not be 0", text);
    const auto longest = std::max<std::int64_t>(size, 1);
    const auto step = std::clamp(number(2).value_or(1), -longest, longest);
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto bound = [&](std::optional<std::int64_t> given, bool is_low) {
      if (!given) return is_low ? lowest : lowest + size;
      return std::clamp(*given < 0 ? *given + size : *given, lowest, lowest + size);
    };
    const auto first = bound(number(0), step > 0);
    const auto stop = bound(number(1), step < 0);
    const auto distance = step > 0 ? stop - first : first - stop;
    return {first, distance > 0 ? ((distance - 1) / std::max(step, -step)) + 1 : 0, step};
  }
};

/// A view of the part of a host tensor that the text between a slice's brackets names.
[[nodiscard]] inline tensor_view slice_of(const tensor_view& whole, std::string_view slice) {
  auto axes = split_and_trim(slice, ',');
  if (const auto rest = std::find(axes.begin(), axes.end(), "..."); rest != axes.end()) {
    const auto named = axes.size() - 1;
    axes.insert(axes.erase(rest), whole.rank() - std::min(named, whole.rank()), ":");
  }
  if (axes.size() > whole.rank())
    fail("the slice has {} axes, and {} has {}", axes.size(), describe(whole), whole.rank());
  axes.resize(whole.rank(), ":");

  tensor_view part{whole.type, {}, {}, whole.data};
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < whole.rank(); ++axis) {
    const auto taken = axis_slice::of(axes[axis], whole.shape[axis]);
    const auto stride = whole.size() == 0 ? 0 : whole.strides[axis];
    if (taken.count > 0) offset += taken.first * stride;
    if (taken.drops_axis) continue;
    part.shape.push_back(taken.count);
    part.strides.push_back(taken.step * stride);
  }
  part.data = static_cast<const std::byte*>(whole.data) + (offset * static_cast<std::int64_t>(size_of(whole.type)));
  return part;
}

}  // namespace hookline::detail
