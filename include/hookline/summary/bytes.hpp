#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace hookline::detail {

template <class T>
[[nodiscard]] T load(const char* from) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Returns the place after the value.
template <class T>
char* store(char* to, T value) noexcept {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

/// Calls `visit(offset, Word{})` for words that cover this many bytes, and may overlap. For a tag, a call of memcpy or
/// memcmp costs more than the work.
template <class Visitor>
[[gnu::always_inline]] inline void for_each_word(std::size_t size, Visitor visit) noexcept {
  if (size >= 8) {
    visit(0, std::uint64_t{});
    visit(size - 8, std::uint64_t{});
    for (std::size_t end = 16; end < size; end += 8) visit(end - 8, std::uint64_t{});
  } else if (size >= 4) {
    visit(0, std::uint32_t{});
    visit(size - 4, std::uint32_t{});
  } else if (size > 0) {
    visit(0, std::uint8_t{});
    visit(size / 2, std::uint8_t{});
    visit(size - 1, std::uint8_t{});
  }
}

[[gnu::always_inline]] inline void copy_short(std::string_view text, char* to) noexcept {
  for_each_word(text.size(), [=]<class Word>(std::size_t at, Word) { store(to + at, load<Word>(text.data() + at)); });
}

[[nodiscard, gnu::always_inline]] inline bool equal_short(std::string_view a, std::string_view b) noexcept {
  if (a.size() != b.size()) return false;
  std::uint64_t difference = 0;
  for_each_word(a.size(), [&]<class Word>(std::size_t at, Word) {
    difference |= std::uint64_t{load<Word>(a.data() + at)} ^ load<Word>(b.data() + at);
  });
  return difference == 0;
}

}  // namespace hookline::detail
