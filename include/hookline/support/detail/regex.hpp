#pragma once

#include <hookline/support/error.hpp>

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A POSIX extended regular expression over bytes, without counted repeats. Windows has no regcomp, and a std::regex is
/// slow to compile and can take exponential time. This follows all of an automaton's states at once, in linear time.
class regex {
 public:
  /// Throws an error that gives the cause, if the text is not such an expression.
  explicit regex(std::string_view text) : whole_{parse_choice(text, 0)} {}

  /// Whether it matches some start of the text, or all of it.
  [[nodiscard]] bool matches_start_of(std::string_view text) const {
    std::vector<std::size_t> reached{whole_.first};
    for (std::size_t place = 0; !reached.empty(); ++place) {
      std::vector<bool> is_seen(states_.size());
      for (auto waiting = std::exchange(reached, {}); !waiting.empty();) {
        const auto number = waiting.back();
        waiting.pop_back();
        const auto& [needs, bytes, next] = states_[number];
        if (is_seen[number] || (needs == need::start && place > 0) || (needs == need::end && place < text.size()))
          continue;
        if (number == whole_.last) return true;
        is_seen[number] = true;
        if (needs != need::byte) {
          waiting.insert(waiting.end(), next.begin(), next.end());
        } else if (place < text.size() && bytes[static_cast<unsigned char>(text[place])]) {
          reached.insert(reached.end(), next.begin(), next.end());
        }
      }
    }
    return false;
  }

 private:
  using byte_set = std::bitset<256>;

  /// What it takes to pass through a state.
  enum class need : std::uint8_t { nothing, byte, start, end };

  struct state {
    need needs;
    byte_set bytes;
    std::vector<std::size_t> next;
  };

  /// The states by which a part of the expression is entered and left.
  struct part {
    std::size_t first;
    std::size_t last;
  };

  static bool take(std::string_view& rest, std::string_view start) noexcept {
    if (!rest.starts_with(start)) return false;
    rest.remove_prefix(start.size());
    return true;
  }

  static unsigned char take_byte(std::string_view& rest, const char* if_none) {
    if (rest.empty()) throw error{if_none};
    return static_cast<unsigned char>(std::exchange(rest, rest.substr(1)).front());
  }

  part add(need needs = need::nothing, const byte_set& bytes = {}) {
    states_.push_back({needs, bytes, {}});
    return {states_.size() - 1, states_.size() - 1};
  }

  part join(part before, part after) {
    states_[before.last].next.push_back(after.first);
    return {before.first, after.last};
  }

  part parse_choice(std::string_view& rest, int depth) {
    const auto entrance = add();
    const auto exit = add();
    do {
      auto sequence = entrance;
      while (!rest.empty() && rest[0] != '|' && (rest[0] != ')' || depth == 0)) {
        sequence = join(sequence, parse_repeats(rest, depth));
      }
      join(sequence, exit);
    } while (take(rest, "|"));
    return {entrance.first, exit.last};
  }

  part parse_repeats(std::string_view& rest, int depth) {
    if (take(rest, "^")) return add(need::start);
    if (take(rest, "$")) return add(need::end);
    auto repeated = parse_atom(rest, depth);
    for (; rest.find_first_of("*+?") == 0; rest.remove_prefix(1)) {
      const auto entrance = add();
      const auto exit = add();
      if (rest[0] != '?') join(repeated, repeated);
      if (rest[0] != '+') join(entrance, exit);
      repeated = join(join(entrance, repeated), exit);
    }
    return repeated;
  }

  part parse_atom(std::string_view& rest, int depth) {
    if (rest.find_first_of("*+?") == 0) fail("its '{}' has nothing to repeat", rest[0]);
    if (take(rest, "(")) {
      const auto group = parse_choice(rest, depth + 1);
      if (!take(rest, ")")) fail("a '(' is never closed");
      return group;
    }
    if (take(rest, "[")) return add(need::byte, parse_list(rest));
    if (take(rest, ".")) return add(need::byte, ~byte_set{});
    take(rest, "\\");
    return add(need::byte, byte_set{}.set(take_byte(rest, "it ends in a backslash")));
  }

  [[nodiscard]] static byte_set parse_list(std::string_view& rest) {
    const bool is_negated = take(rest, "^");
    byte_set bytes;
    do {
      if (take(rest, "[:")) {
        bytes |= parse_class(rest);
        continue;
      }
      const auto low = parse_list_byte(rest);
      const auto high = !rest.starts_with("-]") && take(rest, "-") ? parse_list_byte(rest) : low;
      if (high < low) fail("a range ends before it starts");
      for (std::size_t byte = low; byte <= high; ++byte) bytes.set(byte);
    } while (!take(rest, "]"));
    return is_negated ? ~bytes : bytes;
  }

  [[nodiscard]] static unsigned char parse_list_byte(std::string_view& rest) {
    const std::string_view closing = take(rest, "[.") ? ".]" : take(rest, "[=") ? "=]" : "";
    const auto byte = take_byte(rest, "a '[' is never closed");
    if (!take(rest, closing)) fail("'{}' must follow one character", closing);
    return byte;
  }

  [[nodiscard]] static byte_set parse_class(std::string_view& rest) {
    constexpr std::pair<std::string_view, std::string_view> ranges_of_classes[]{
        {"alnum:]", "09AZaz"},   {"alpha:]", "AZaz"},   {"blank:]", "\t\t  "}, {"cntrl:]", "\x01\x1F\x7F\x7F"},
        {"digit:]", "09"},       {"graph:]", "!~"},     {"lower:]", "az"},     {"print:]", " ~"},
        {"punct:]", "!/:@[`{~"}, {"space:]", "\t\r  "}, {"upper:]", "AZ"},     {"xdigit:]", "09AFaf"}};
    for (const auto& [name, ranges] : ranges_of_classes) {
      if (!take(rest, name)) continue;
      byte_set bytes;
      for (std::size_t i = 0; i < ranges.size(); i += 2) {
        for (int byte = static_cast<unsigned char>(ranges[i]); byte <= ranges[i + 1]; ++byte)
          bytes.set(static_cast<std::size_t>(byte));
      }
      return bytes;
    }
    fail("it names no class of characters, such as [:digit:]");
  }

  std::vector<state> states_;
  part whole_;
};

}  // namespace hookline::detail
