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

/// The caller has checked that the bytes reach that far.
template <class T>
[[nodiscard]] T load(std::string_view bytes, std::size_t offset) noexcept {
  return load<T>(&bytes[offset]);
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
[[HOOKLINE_ALWAYS_INLINE]] inline void for_each_word(std::size_t size, Visitor visit) noexcept {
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

}  // namespace hookline::detail
