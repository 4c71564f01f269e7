#pragma once

#include <hookline/summary/detail/event_tally.hpp>

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// The records that wait for a failing sink, in order, and the count of those that were dropped.
class event_backlog {
 public:
  [[nodiscard]] bool empty() const noexcept { return batches_.empty(); }
  [[nodiscard]] std::int64_t dropped_events() const noexcept { return dropped_; }
  [[nodiscard]] bool has_unreported_losses() const noexcept { return unreported_.events() > 0; }

  /// Keeps the records that fit in the limit, and drops the rest. A START is always kept, since without it the run
  /// would show the steps that it abandons.
  void add(std::string_view records, std::size_t limit) {
    std::string kept;
    if (size_ + records.size() <= limit) kept = std::exchange(records, {});
    while (!records.empty()) {
      const auto record = take_record(records);
      if (size_ + kept.size() + record.size() <= limit || start_step_of(payload_of(record))) {
        kept += record;
      } else {
        count_as_dropped(record);
      }
    }
    size_ += kept.size();
    if (!kept.empty()) batches_.push_back(std::move(kept));
  }

  /// Removes the oldest batch, and returns it.
  [[nodiscard]] std::string take() {
    auto batch = std::move(batches_.front());
    batches_.pop_front();
    size_ -= batch.size();
    return batch;
  }

  /// Drops all but the STARTs: of these earlier records, of its own, and of these later ones.
  void drop(std::string_view earlier, std::string_view later) {
    const auto own = std::exchange(batches_, {});
    size_ = 0;
    add(earlier, 0);
    for (const auto& batch : own) add(batch, 0);
    add(later, 0);
  }

  /// Counts whole records as dropped.
  void count_as_dropped(std::string_view records) {
    const auto before = unreported_.events();
    unreported_.add(records);
    dropped_ += unreported_.events() - before;
  }

  void clear() noexcept {
    batches_.clear();
    size_ = 0;
  }

  void count_into(event_tally& tally) const {
    for (const auto& batch : batches_) tally.add(batch);
  }

  /// The events that were dropped since the last call.
  [[nodiscard]] event_tally take_losses() noexcept { return std::exchange(unreported_, {}); }

 private:
  std::list<std::string> batches_;
  std::size_t size_ = 0;
  event_tally unreported_;
  std::int64_t dropped_ = 0;
};

}  // namespace hookline::detail
