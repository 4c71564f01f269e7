#pragma once

#include <hookline/summary/detail/event_tally.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/record.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/support/os/process.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Gives a sink each record once, whatever fails. It keeps a copy of what is not yet durable, and after a failure it
/// begins a new file with the part of that copy that the old file lacks. One thread at a time may use it.
class sink_feeder {
 public:
  explicit sink_feeder(std::shared_ptr<event_sink> sink) noexcept : sink_{std::move(sink)} {}

  /// Whether `catch_up` must succeed before any other call but `abandon`.
  [[nodiscard]] bool is_behind() const noexcept { return has_failed_ || owes_file_; }

  /// Begins the first file, or makes up for a failure.
  void catch_up() {
    if (has_failed_) {
      const auto standing = sink_->recover(copy_offset_).value_or(file_size_);
      std::string_view lacking = copy_;
      for (auto rest = lacking; !rest.empty() && (copy_offset_ += take_record(rest).size()) <= standing;)
        lacking = rest;
      copy_.erase(0, copy_.size() - lacking.size());
      forget_file();
      owes_file_ |= !copy_.empty();
    }
    if (owes_file_) begin_file();
  }

  /// Takes sealed records, and answers for them even if it throws. The copy is given up when it passes the limit.
  void write(std::string_view records, std::size_t copy_limit) {
    if (file_size_ == 0) {
      copy_ += records;
      return begin_file();
    }
    try {
      put(records);
    } catch (...) {
      copy_ += records;
      throw;
    }
    is_copying_ = is_copying_ && copy_.size() + records.size() <= copy_limit;
    if (is_copying_) {
      copy_ += records;
    } else {
      clear_copy();
    }
  }

  void sync() {
    settle([this] { sink_->sync(); });
    clear_copy();
    is_copying_ = true;
  }

  void close() {
    settle([this] { sink_->close(); });
  }

  /// The records that no write has taken.
  [[nodiscard]] std::string_view unwritten() const noexcept {
    return std::string_view{copy_}.substr(file_size_ > copy_offset_ ? file_size_ - copy_offset_ : 0);
  }

  [[nodiscard]] std::size_t copy_size() const noexcept { return copy_.size(); }

  /// Stops trying, and returns the records that no write has taken. The next write begins a new file.
  [[nodiscard]] std::string abandon() {
    std::string lost{unwritten()};
    copy_.clear();
    forget_file();
    owes_file_ = false;
    try {
      sink_->close();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the failure that led here is the one to report.
    }
    return lost;
  }

 private:
  [[nodiscard]] static std::string version_record() {
    const auto payload =
        message{}.float64(1, wall_time_now()).text(3, "brain.Event:2").nested(10, message{}.text(1, "hookline")).take();
    std::string record(payload.size() + record_overhead, '\0');
    store(record.data(), std::uint64_t{payload.size()});
    payload.copy(record.data() + record_header_size, payload.size());
    seal_records(record);
    return record;
  }

  void begin_file() {
    auto records = version_record();
    copy_offset_ = records.size();
    put(records += copy_);
    owes_file_ = false;
  }

  void put(std::string_view records) {
    has_failed_ = true;
    sink_->write(std::as_bytes(std::span{records}));
    has_failed_ = false;
    file_size_ += records.size();
  }

  /// Runs an operation whose failure puts earlier writes in doubt.
  void settle(function_ref<void()> operation) {
    has_failed_ = true;
    try {
      operation();
    } catch (...) {
      if (!is_copying_) {
        log_warning(
            "the summaries that '{}' took since its last sync may not be on the disk, and are too many to write again",
            path_text(sink_->destination()));
      }
      throw;
    }
    has_failed_ = false;
  }

  void clear_copy() noexcept {
    copy_.clear();
    copy_offset_ = file_size_;
  }

  void forget_file() noexcept {
    has_failed_ = false;
    is_copying_ = true;
    file_size_ = copy_offset_ = 0;
  }

  std::shared_ptr<event_sink> sink_;
  std::string copy_;
  std::uint64_t copy_offset_ = 0;  // Of the copy's start, in the current file.
  std::uint64_t file_size_ = 0;    // Of the writes to the current file that succeeded.
  bool is_copying_ = true;
  bool has_failed_ = false;
  bool owes_file_ = true;
};

}  // namespace hookline::detail
