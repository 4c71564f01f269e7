#pragma once

#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/replicas/replica_error.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The checksums of a model's shared entries, by which replicas at one step find out whether those are still equal.
class shared_checksums {
 public:
  /// Of a device's tensors it reads about this much, and others at another step.
  static constexpr std::size_t device_budget = 256 << 20;

  shared_checksums(state_ref model, std::int64_t step) : step_{step} {
    auto entries = entries_of(model);
    std::erase_if(entries, [](const state_entry& entry) {
      return entry.placement != placement::shared || entry.frozen_version != 0;
    });
    std::size_t device_bytes = 0;
    for (const auto& entry : entries) device_bytes += entry.view.is_on_host() ? 0 : entry.view.size_bytes();
    const auto stride = (device_bytes / device_budget) + 1;
    std::size_t turn = crc32c(bytes_of(step));
    for (const auto& entry : entries) {
      if (!entry.view.is_on_host() && ++turn % stride != 0) continue;
      lines_ += fmt::format("{:08x}{}\n", checksum_of(entry), printable(entry.name));
    }
  }

  /// One checksum of them all, which is never 0.
  [[nodiscard]] std::uint32_t combined() const noexcept {
    return std::max(crc32c(std::as_bytes(std::span{lines_})), 1U);
  }

  /// Throws the same error on every replica, which names an entry that differs. A replica that is at another step
  /// passes null.
  [[noreturn]] static void refuse(point_to_point& group, const shared_checksums* own) {
    const auto all = gather(group, own != nullptr ? fmt::format("{}\n{}", own->step_, own->lines_) : "");
    const auto received = broadcast(group, 0, first_difference(all));
    std::string_view message = received;
    const int rank = parse_number<int>(take_line(message)).value_or(0);
    throw replica_error{std::string{message}, rank};
  }

 private:
  static constexpr std::size_t digits = 8;

  [[nodiscard]] std::uint32_t checksum_of(const state_entry& entry) {
    if (entry.view.is_on_host() && entry.view.is_dense()) return crc32c(entry.view.bytes());
    copy_.reserve(entry.view.size_bytes());
    const std::span bytes{copy_.data(), entry.view.size_bytes()};
    entry.copy_to(bytes);
    return crc32c(bytes);
  }

  /// The name of an entry in the first list that the second lacks, or has with another checksum.
  [[nodiscard]] static std::optional<std::string_view> first_unmatched(std::string_view lines,
                                                                       std::string_view others) {
    std::set<std::string_view> known;
    while (!others.empty()) known.insert(take_line(others));
    while (!lines.empty()) {
      if (const auto line = take_line(lines); !known.contains(line)) return line.substr(digits);
    }
    return std::nullopt;
  }

  /// A rank that differs from the first, and on the next line the message.
  [[nodiscard]] static std::string first_difference(const std::vector<std::string>& all) {
    const auto first = std::find_if(all.begin(), all.end(), [](const std::string& text) { return !text.empty(); });
    for (auto other = first; other != all.end(); ++other) {
      if (other->empty() || *other == *first) continue;
      std::string_view expected = *first;
      std::string_view found = *other;
      const auto step = take_line(expected);
      take_line(found);
      const auto name = first_unmatched(expected, found).value_or(first_unmatched(found, expected).value_or(""));
      return fmt::format(
          "{0}\nthe replicas have drifted apart by step {1}: {2} differs between rank {3} and rank {0}; if each has "
          "its "
          "own, mark it hookline::per_replica, and otherwise change it only by values that all of them share",
          other - all.begin(), step, name.empty() ? "the state" : fmt::format("'{}'", name), first - all.begin());
    }
    return {};
  }

  std::int64_t step_;
  std::string lines_;  ///< Each entry's checksum and name.
  byte_buffer copy_;
};

}  // namespace hookline::detail
