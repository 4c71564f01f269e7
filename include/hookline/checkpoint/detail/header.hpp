#pragma once

// What the writer and the reader of a header share.

#include <hookline/checkpoint/format.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/state/reader.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The fewest bytes that an entry takes in a header, besides its name.
inline constexpr std::size_t shortest_entry = 50;

struct byte_range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct file_header {
  text_map metadata;
  std::vector<state_entry> entries;  ///< Without their data.
  std::vector<byte_range> ranges;    ///< Where each entry lies, counted from the start of the data.
  std::vector<saved_entry> index;    ///< The entries by name.
};

template <class... Arguments>
[[noreturn]] void fail_damaged(std::string_view file, fmt::format_string<const Arguments&...> reason,
                               const Arguments&... arguments) {
  fail<damaged_error>("'{}' is damaged, or is not a safetensors file: {}", file, fmt::format(reason, arguments...));
}

/// An entry whose name another has too, or null.
[[nodiscard]] inline const state_entry* find_duplicate(const std::vector<saved_entry>& index) {
  const auto twin = std::adjacent_find(index.begin(), index.end(), [](auto a, auto b) { return a.name == b.name; });
  return twin == index.end() ? nullptr : twin->entry;
}

}  // namespace hookline::detail
