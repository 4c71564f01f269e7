#pragma once

// The text of a lock file, which says who holds it where the kernel's locks reach no further than one machine.

#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/detail/words.hpp>
#include <hookline/support/duration.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/os/process.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace hookline::detail {

/// One line of a lock file. Each member is one word.
struct lock_claim {
  static constexpr const char* none = "-";

  std::string id;
  std::string host;
  std::int64_t process = 0;
  std::string start;
  std::string boot;
  std::string process_namespace;
  /// The lock file's own, by which a copy of the file is told from it.
  std::uint64_t inode = 0;
  seconds lease{0};
};

/// A new claim of this process.
[[nodiscard]] inline lock_claim own_claim(const file& lock_file, seconds lease) {
  const auto as_word = [](std::string text) {
    for (auto& letter : text) letter = letter == ' ' || letter == '\n' ? '_' : letter;
    return text.empty() ? lock_claim::none : text;
  };
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return {.id = fmt::format("{:x}-{:x}", now, thread_id()),
          .host = as_word(host_name()),
          .process = process_id(),
          .start = as_word(process_start(process_id())),
          .boot = as_word(boot_id()),
          .process_namespace = as_word(process_namespace()),
          .inode = lock_file.inode(),
          .lease = lease};
}

/// The line to append. Its first and last characters keep a torn line from counting, or from spoiling the next.
[[nodiscard]] inline std::string line_of(const lock_claim& claim, const std::optional<lock_claim>& replaced) {
  return fmt::format("\n{} {} {} {} {} {} {} {} {} ;", claim.host, claim.process, claim.id,
                     replaced ? replaced->id.c_str() : lock_claim::none, claim.start, claim.boot,
                     claim.process_namespace, claim.inode, claim.lease.count());
}

/// The claim in force. A line counts only if it names the one in force before it, so of two rivals the first wins.
[[nodiscard]] inline std::optional<lock_claim> holder_of(const file& lock_file) {
  const auto text = lock_file.read_all();
  std::optional<lock_claim> holder;
  for (const auto line : words_of(text, '\n')) {
    const auto words = words_of(line);
    if (words.size() < 10 || words.back() != ";" || words[3] != (holder ? holder->id.c_str() : lock_claim::none))
      continue;
    holder = lock_claim{.id = std::string{words[2]},
                        .host = std::string{words[0]},
                        .process = parse_number<std::int64_t>(words[1]).value_or(0),
                        .start = std::string{words[4]},
                        .boot = std::string{words[5]},
                        .process_namespace = std::string{words[6]},
                        .inode = parse_number<std::uint64_t>(words[7]).value_or(0),
                        .lease = seconds{parse_number<double>(words[8]).value_or(0)}};
  }
  return holder;
}

}  // namespace hookline::detail
