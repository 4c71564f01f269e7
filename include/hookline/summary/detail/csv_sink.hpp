#pragma once

#include <hookline/summary/csv_row.hpp>
#include <hookline/summary/detail/csv_table.hpp>
#include <hookline/summary/detail/event_tally.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Turns the scalars among the records into rows, and a START into the removal of the rows that it abandons.
///
/// People open a table while it grows, and save it back. So each use looks at what the path holds by then, and a table
/// that has changed gets back this launch's rows that it lacks. A table that a failure has torn is mended that way too.
class csv_sink final : public event_sink {
 public:
  explicit csv_sink(const std::filesystem::path& path) : given_path_{pinned(path)}, path_{given_path_} {}

  void write(std::span<const std::byte> bytes) override {
    open();
    std::string rows;
    scalar_point point;
    for (std::string_view records{reinterpret_cast<const char*>(bytes.data()), bytes.size()}; !records.empty();) {
      if (const auto size = read_short_scalar(records, point)) {
        rows += csv_row(point);
        records.remove_prefix(size);
        continue;
      }
      const auto offset = bytes.size() - records.size();
      const auto parsed = parse_event(payload_of(take_record(records)));
      for (const auto& value : parsed.values) {
        if (const auto number = scalar_of(value)) rows += csv_row({value.tag, parsed.step, *number, parsed.wall_time});
      }
      if (parsed.session && parsed.session->status == session_status::start) {
        append(std::exchange(rows, {}));
        standing_ = taken_ + offset;
        abandon_from(parsed.step);
      }
    }
    append(rows);
    standing_ = taken_ += bytes.size();
  }

  void sync() override {
    if (!is_known_) return;
    open();
    is_in_doubt_ = true;
    file_.sync();
    sync_directory(path_.parent_path());
    is_in_doubt_ = false;
  }

  void close() override {
    if (file_.is_open()) {
      open();
      is_in_doubt_ = true;
      file_.close();
      is_in_doubt_ = false;
    }
    standing_ = taken_ = 0;
    own_rows_.clear();
    is_known_ = false;
  }

  [[nodiscard]] std::optional<std::uint64_t> recover(std::uint64_t /*settled*/) override {
    if (is_known_) open();
    taken_ = 0;
    return std::exchange(standing_, 0);
  }

  void check() const override {
    try {
      if (is_used()) csv_table{}.read(file::open_to_read(given_path_), [](const table_line& /*line*/) {});
    } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): it may pass, and the first write deals with it.
    }
  }

  [[nodiscard]] bool is_used() const override { return is_file(given_path_); }

  [[nodiscard]] std::shared_ptr<event_sink> aside(std::string_view name) const override {
    return std::make_shared<csv_sink>(sibling(name));
  }

  [[nodiscard]] std::filesystem::path destination() const override { return given_path_; }

 private:
  static constexpr std::size_t piece = std::size_t{1} << 16U;
  /// It holds about as many rows as a spreadsheet can.
  static constexpr std::size_t most_remembered = std::size_t{48} << 20U;
  static constexpr std::size_t compared_end = 64;

  [[nodiscard]] std::filesystem::path sibling(std::string_view name) const {
    return given_path_.parent_path() /
           as_path(fmt::format("{}-{}{}", path_text(given_path_.stem()), name, path_text(given_path_.extension())));
  }

  [[nodiscard]] std::filesystem::path unused_sibling(std::string_view word) const {
    for (int number = 1;; ++number) {
      auto path = sibling(fmt::format("{}-{}", word, number));
      if (!is_present(path)) return path;
    }
  }

  [[nodiscard]] static std::string_view take_row(std::string_view& rows) noexcept {
    const auto row = rows.substr(0, rows.find('\n') + 1);
    rows.remove_prefix(row.size());
    return row;
  }

  [[nodiscard]] static std::int64_t step_of(std::string_view row) {
    return parse_number<std::int64_t>(row.substr(0, row.find(','))).value_or(0);
  }

  /// What identifies a row, without what a spreadsheet may change: apostrophes, quotes and the encoding.
  [[nodiscard]] static std::string key_of(std::int64_t step, std::string_view tag) {
    auto key = std::to_string(step) + ',';
    for (const char letter : tag) {
      if (letter > ' ' && letter < '\x7F' && letter != '\'' && letter != '"') key += letter;
    }
    return key;
  }

  [[nodiscard]] bool has_changed() const {
    if (!is_known_ || end_.empty()) return true;
    return (file_.size() != size_ && !is_torn_) || read_text(file_, size_ - end_.size(), end_.size()) != end_;
  }

  void open() {
    make_directories(path_.parent_path());
    file_ = file{path_, open_mode::append};
    if (has_changed()) {
      adopt();
    } else if (is_torn_) {
      file_.truncate(size_);
    }
    is_torn_ = false;
    if (is_in_doubt_) rewrite_rows_before(std::nullopt);
    is_in_doubt_ = false;
  }

  /// Goes on with a table that this sink has not seen. If one appears mid-run that cannot be read, it begins another.
  void adopt() {
    std::unordered_map<std::string, std::int64_t> present;
    std::uint64_t whole_size = 0;
    bool has_ending = true;
    end_.clear();
    try {
      table_.read(file_, [&](const table_line& line) {
        whole_size += line.text.size();
        has_ending = line.text.ends_with('\n') || line.text.ends_with('\r');
        if (line.step && !own_rows_.empty()) ++present[key_of(*line.step, line.tag)];
      });
    } catch (const io_error&) {
      throw;
    } catch (const error& refusal) {
      if (!is_known_) throw;
      path_ = unused_sibling("continued");
      log_warning("{}; this launch's rows go to '{}'", refusal.what(), path_text(path_));
      file_ = file{path_, open_mode::append};
      return adopt();
    }
    if (!table_.has_header()) whole_size = 0;
    std::string added{!table_.has_header() ? csv_header : has_ending ? "" : table_.line_end()};
    std::vector<std::string_view> cells;
    for (std::string_view rows = own_rows_; !rows.empty();) {
      const auto row = take_row(rows);
      split_cells(row, ',', cells);
      if (present[key_of(step_of(row), cells[1])]-- <= 0) added += table_.restyled(row);
    }
    if (whole_size < file_.size()) file_.truncate(whole_size);
    file_.write(added);
    note_end();
    is_known_ = true;
  }

  void note_end() {
    const auto size = file_.size();
    end_ = read_text(file_, size - std::min<std::uint64_t>(size, compared_end), compared_end);
    size_ = size;
  }

  void append(std::string_view rows) {
    std::string styled;
    for (auto rest = rows; !rest.empty();) styled += table_.restyled(take_row(rest));
    is_torn_ = true;
    file_.write(styled);
    is_torn_ = false;
    size_ += styled.size();
    end_ += std::string_view{styled}.substr(styled.size() - std::min(styled.size(), compared_end));
    end_.erase(0, end_.size() - std::min(end_.size(), compared_end));
    if (own_rows_.size() > most_remembered) own_rows_.erase(0, own_rows_.find('\n', most_remembered / 4) + 1);
    own_rows_ += rows;
  }

  /// Removes the rows from this step on. If they are all at the end, as is usual, it only truncates the file.
  void abandon_from(std::int64_t step) {
    std::uint64_t kept_size = 0;
    bool keeps_a_row = false;
    bool has_dropped = false;
    bool has_gap = false;
    table_.read(file_, [&](const table_line& line) {
      const bool stays = !line.step || *line.step < step;
      kept_size += stays ? line.text.size() : 0;
      keeps_a_row |= stays && line.step > 0;
      has_gap |= stays && has_dropped;
      has_dropped |= !stays;
    });
    if (has_dropped && !keeps_a_row && !has_started_) keep_earlier_table();
    has_started_ = true;
    std::string kept;
    for (std::string_view rows = own_rows_; !rows.empty();) {
      if (const auto row = take_row(rows); step_of(row) < step) kept += row;
    }
    own_rows_ = std::move(kept);
    if (has_gap) return rewrite_rows_before(step);
    file_.truncate(kept_size);
    note_end();
  }

  /// A launch that keeps no row of a table is a new run, and the table may be all that is left of the old one.
  void keep_earlier_table() {
    const auto path = unused_sibling("earlier");
    copy_rows_before(std::nullopt, path);
    log_info("this run starts '{}' afresh, so the rows that it held are kept in '{}'", path_text(path_),
             path_text(path));
  }

  void rewrite_rows_before(std::optional<std::int64_t> limit) {
    copy_rows_before(limit, path_);
    file_ = file{path_, open_mode::append};
    note_end();
  }

  /// Replaces the target, atomically.
  void copy_rows_before(std::optional<std::int64_t> limit, const std::filesystem::path& target) const {
    atomic_file copy{target};
    std::string kept;
    csv_table{}.read(file_, [&](const table_line& line) {
      if (!line.step || !limit || line.step < limit) kept += line.text;
      if (kept.size() >= piece) copy.write(std::exchange(kept, {}));
    });
    copy.write(kept);
    copy.publish();
  }

  std::filesystem::path given_path_;
  std::filesystem::path path_;
  file file_;
  csv_table table_;
  std::string own_rows_;  // As csv_row made them.

  // The table's size and last bytes, as this sink left it. There are no bytes until it has been adopted.
  std::uint64_t size_ = 0;
  std::string end_;

  // Bytes of records since the last failure: in whole writes, and also in the part of a failed one that took effect.
  std::uint64_t taken_ = 0;
  std::uint64_t standing_ = 0;

  bool is_known_ = false;
  bool is_torn_ = false;
  bool is_in_doubt_ = false;
  bool has_started_ = false;
};

}  // namespace hookline::detail
