#pragma once

#include <hookline/summary/csv_row.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

/// Turns the scalars among the records into rows, and a START into the removal of the rows that it abandons.
class csv_sink final : public event_sink {
 public:
  explicit csv_sink(const std::filesystem::path& path) : path_{pinned(path)} {}

  void write(std::span<const std::byte> records) override {
    try {
      if (!file_.is_open()) open();
      append({reinterpret_cast<const char*>(records.data()), records.size()});
    } catch (...) {
      file_ = {};
      throw;
    }
  }
  void sync() override {
    if (!file_.is_open()) return;
    file_.sync();
    sync_directory(path_.parent_path());
  }
  void close() override { file_.close(); }
  [[nodiscard]] std::filesystem::path destination() const override { return path_; }

 private:
  static constexpr std::size_t piece = std::size_t{1} << 16U;

  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const {
    std::string text(size, '\0');
    text.resize(file_.read_at(offset, std::as_writable_bytes(std::span{text})));
    return text;
  }

  void open() {
    make_directories(path_.parent_path());
    file_ = file{path_, open_mode::append};
    const auto header = read(0, csv_header.size());
    if (!csv_header.starts_with(header)) fail("'{}' exists, and is not a table of scalars", path_.native());
    file_.write(csv_header.substr(header.size()));
    if (read(file_.size() - 1, 1) != "\n") keep_rows_before(std::nullopt);
  }

  void append(std::span<const char> records) {
    std::string rows;
    for (scalar_point point; !records.empty();) {
      if (const auto size = read_short_scalar(records, point)) {
        rows += csv_row(point);
        records = records.subspan(size);
        continue;
      }
      const auto length = load<std::uint64_t>(records.data());
      const auto parsed = parse_event({&records[record_header_size], length});
      records = records.subspan(length + record_overhead);
      for (const auto& value : parsed.values) {
        if (const auto number = scalar_of(value)) rows += csv_row({value.tag, parsed.step, *number, parsed.wall_time});
      }
      if (parsed.session && parsed.session->status == session_status::start) {
        file_.write(std::exchange(rows, {}));
        keep_rows_before(parsed.step);
      }
    }
    file_.write(rows);
  }

  /// Calls `visit(row, stays)` for each whole line.
  void for_each_row(std::optional<std::int64_t> limit, auto visit) const {
    std::string unread;
    for (std::uint64_t offset = 0, size = file_.size(); offset < size; offset += piece) {
      auto end = unread.size();
      unread += read(offset, piece);
      std::size_t start = 0;
      for (; (end = unread.find('\n', end)) != std::string::npos; start = ++end) {
        std::int64_t step = 0;
        const bool has_step = std::from_chars(&unread[start], &unread[end], step).ec == std::errc{};
        visit(std::string_view{&unread[start], end + 1 - start}, !has_step || !limit || step < *limit);
      }
      unread.erase(0, start);
    }
  }

  /// Removes the rows from this step on, and a last line that a kill cut short. If they are all at the end, as is
  /// usual, it only truncates the file.
  void keep_rows_before(std::optional<std::int64_t> limit) {
    std::uint64_t kept_size = 0;
    bool has_dropped = false;
    bool has_gap = false;
    for_each_row(limit, [&](std::string_view row, bool stays) {
      kept_size += stays ? row.size() : 0;
      has_gap |= stays && has_dropped;
      has_dropped |= !stays;
    });
    if (has_gap) return rewrite_rows_before(limit);
    file_.truncate(kept_size);
  }

  /// Replaces the file, atomically.
  void rewrite_rows_before(std::optional<std::int64_t> limit) {
    atomic_file replacement{path_};
    std::string kept;
    for_each_row(limit, [&](std::string_view row, bool stays) {
      if (stays) kept += row;
      if (kept.size() >= piece) replacement.write(std::exchange(kept, {}));
    });
    replacement.write(kept);
    replacement.publish();
    file_ = file{path_, open_mode::append};
  }

  std::filesystem::path path_;
  file file_;
};

}  // namespace hookline::detail
