#pragma once

#include <hookline/debug/detail/terminal.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The start of what a user typed, to quote in an answer.
[[nodiscard]] inline std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 80;
  return text.size() <= most ? std::string{text} : std::string{text.substr(0, most)} + "...";
}

/// The words of one line, from which a command takes what it knows. Spaces in double quotes or in brackets do not end a
/// word, and a word that starts with a quote is never an option.
class command_line {
 public:
  using spellings = std::initializer_list<std::string_view>;

  explicit command_line(std::string_view line) {
    if (line.size() > terminal::max_line) fail("a line may have at most {} characters", terminal::max_line);
    bool in_word = false;
    bool in_quotes = false;
    bool in_brackets = false;
    for (const char letter : line) {
      if ((letter == ' ' || letter == '\t') && !in_quotes && !in_brackets) {
        in_word = false;
        continue;
      }
      if (!std::exchange(in_word, true)) words_.push_back({"", letter == '-'});
      if (letter == '"') {
        in_quotes = !in_quotes;
        continue;
      }
      if (!in_quotes && (letter == '[' || letter == ']')) in_brackets = letter == '[';
      words_.back().text += letter;
    }
    if (in_quotes) fail("a double quote is not closed");
  }

  [[nodiscard]] bool take_flag(spellings names) {
    const auto place = find(names);
    if (place == words_.size()) return false;
    take(place);
    return true;
  }

  /// The word after an option, if the option is there.
  [[nodiscard]] std::optional<std::string> take_value(spellings names) {
    const auto place = find(names);
    if (place == words_.size()) return std::nullopt;
    const auto option = take(place);
    if (place == words_.size()) fail("{} needs a value after it", option);
    return take(place);
  }

  [[nodiscard]] std::optional<std::int64_t> take_count(spellings names) {
    const auto text = take_value(names);
    if (!text) return std::nullopt;
    const auto number = parse_number<std::int64_t>(*text);
    if (number < 1) fail("{} needs a whole number above 0, and got '{}'", *names.begin(), excerpt(*text));
    return number;
  }

  /// The next word that is not an option. Take the options that have values first.
  [[nodiscard]] std::optional<std::string> take_word() {
    const auto found = std::find_if(words_.begin(), words_.end(), [](const word& one) { return !one.is_option; });
    if (found == words_.end()) return std::nullopt;
    return take(static_cast<std::size_t>(found - words_.begin()));
  }

  /// Refuses whatever has not been taken.
  void require_done() const {
    if (!words_.empty()) fail("'{}' makes no sense here; `help` lists the options", excerpt(words_.front().text));
  }

 private:
  struct word {
    std::string text;
    bool is_option;
  };

  [[nodiscard]] std::size_t find(spellings names) const {
    const auto is_wanted = [&](const word& one) {
      return one.is_option && std::find(names.begin(), names.end(), one.text) != names.end();
    };
    return static_cast<std::size_t>(std::find_if(words_.begin(), words_.end(), is_wanted) - words_.begin());
  }

  std::string take(std::size_t place) {
    auto text = std::move(words_[place].text);
    words_.erase(words_.begin() + static_cast<std::ptrdiff_t>(place));
    return text;
  }

  std::vector<word> words_;
};

}  // namespace hookline::detail
