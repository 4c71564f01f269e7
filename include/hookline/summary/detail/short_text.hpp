#pragma once

// Copying and comparing text as short as a tag, without a call.

#include <hookline/summary/detail/bytes.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hookline::detail {

[[HOOKLINE_ALWAYS_INLINE]] inline void copy_short(std::string_view text, char* to) noexcept {
  for_each_word(text.size(), [=]<class Word>(std::size_t at, Word) { store(to + at, load<Word>(text.data() + at)); });
}

[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline bool equal_short(std::string_view a, std::string_view b) noexcept {
  if (a.size() != b.size()) return false;
  std::uint64_t difference = 0;
  for_each_word(a.size(), [&]<class Word>(std::size_t at, Word) {
    difference |= std::uint64_t{load<Word>(a.data() + at)} ^ load<Word>(b.data() + at);
  });
  return difference == 0;
}

}  // namespace hookline::detail
