#pragma once

#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/terminal.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <cstdio>
#include <istream>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Where a prompt reads and writes: two streams, or by default standard input and output.
class terminal {
 public:
  static constexpr std::size_t max_line = 4096;

  terminal() = default;
  terminal(std::istream& in, std::ostream& out) : in_{&in}, out_{&out} {}

  /// Nothing written here can steer the terminal, whatever names it quotes.
  void write(std::string_view text) const {
    const auto shown = printable(repaired_utf8(text), "\n");
    if (out_ != nullptr) {
      out_->write(shown.data(), static_cast<std::streamsize>(shown.size())).flush();
      return;
    }
    keep_status_line();
    static_cast<void>(std::fflush(stdout));
    write_or_drop(output_stream::standard_output, shown);
  }

  /// Nothing at the end of the input. A line that is too long is cut one character past max_line.
  [[nodiscard]] std::optional<std::string> ask(std::string_view prompt) const {
    write(prompt);
    std::string line;
    auto letter = read();
    if (!letter) {
      write("\n");
      return std::nullopt;
    }
    for (; letter && *letter != '\n'; letter = read()) {
      if (line.size() <= max_line) line += *letter;
    }
    if (line.ends_with('\r')) line.pop_back();
    // No terminal has echoed commands that come from a file, and the answers would make no sense without them.
    if (in_ == nullptr && !input_is_terminal()) write(line + '\n');
    return line;
  }

 private:
  /// One byte at a time, so that what follows the last command stays unread for the program.
  [[nodiscard]] std::optional<char> read() const {
    if (in_ == nullptr) return read_input_byte();
    char letter = 0;
    return in_->get(letter) ? std::optional{letter} : std::nullopt;
  }

  std::istream* in_ = nullptr;
  std::ostream* out_ = nullptr;
};

}  // namespace hookline::detail
