#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/record.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Removes the first of some whole records, and returns it.
[[nodiscard]] inline std::string_view take_record(std::string_view& records) noexcept {
  const auto record = records.substr(0, load<std::uint64_t>(records, 0) + record_overhead);
  records.remove_prefix(record.size());
  return record;
}

[[nodiscard]] inline std::string_view payload_of(std::string_view record) noexcept {
  return record.substr(record_header_size, record.size() - record_overhead);
}

/// Counts events and notes their steps, for a message that names them.
class event_tally {
 public:
  [[nodiscard]] std::int64_t events() const noexcept { return events_; }

  /// Adds whole records, which need not have their checksums.
  void add(std::string_view records) {
    while (!records.empty()) {
      std::int64_t step = 0;
      for (field_reader field{payload_of(take_record(records))}; field.next() && field.number() <= 2;) {
        if (field.number() == 2) step = field.integer();
      }
      first_ = events_ == 0 ? step : std::min(first_, step);
      last_ = events_ == 0 ? step : std::max(last_, step);
      ++events_;
    }
  }

  [[nodiscard]] std::string text() const {
    const auto steps = first_ == last_ ? fmt::format("step {}", first_) : fmt::format("steps {} to {}", first_, last_);
    return fmt::format("{} {} of {}", events_, events_ == 1 ? "event" : "events", steps);
  }

 private:
  std::int64_t events_ = 0;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
};

}  // namespace hookline::detail
