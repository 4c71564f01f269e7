#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The pieces of a text between its separators, without the empty ones.
[[nodiscard]] inline std::vector<std::string_view> words_of(std::string_view text, char separator = ' ') {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const auto word = text.substr(0, text.find(separator));
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return words;
}

}  // namespace hookline::detail
