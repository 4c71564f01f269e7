#pragma once

#include <hookline/support/text.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/scalar_record.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/text.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <strings.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hookline {

inline constexpr std::string_view csv_header = "step,tag,value,wall_time\n";

/// One line under csv_header. The tag is quoted, and its control characters are escaped. One that a spreadsheet could
/// take for a formula, a number or a truth value starts with an apostrophe.
[[nodiscard]] inline std::string csv_row(const scalar_point& point) {
  const auto tag = printable(detail::repaired_utf8(point.tag));
  const char first = static_cast<char>(tag[0] | ('a' - 'A'));
  const bool is_word =
      first >= 'a' && first <= 'z' && ::strcasecmp(tag.c_str(), "true") != 0 && ::strcasecmp(tag.c_str(), "false") != 0;
  std::string cell = is_word ? "" : "'";
  for (const char letter : tag) cell.append(letter == '"' ? 2 : 1, letter);
  return fmt::format("{},\"{}\",{},{:.3f}\n", point.step, cell, point.value, point.wall_time);
}

namespace detail {

/// Turns the scalars among the records into rows, and a START into the removal of the rows that it abandons.
template <class IfUsed = void>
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
  void judge_rows(std::optional<std::int64_t> limit, auto visit) const {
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

  /// A last line that a kill cut short goes too. The rows that go are usually the last, and are then just cut off.
  void keep_rows_before(std::optional<std::int64_t> limit) {
    off_t kept_size = 0;
    bool has_dropped = false;
    bool has_gap = false;
    judge_rows(limit, [&](std::string_view row, bool stays) {
      kept_size += stays ? std::ssize(row) : 0;
      has_gap |= stays && has_dropped;
      has_dropped |= !stays;
    });
    if (has_gap) return rewrite_rows_before(limit);
    if (::ftruncate(file_.descriptor(), kept_size) != 0) fail_io("shorten", path_);
  }

  /// Replaces the file, atomically.
  void rewrite_rows_before(std::optional<std::int64_t> limit) {
    file draft{path_.native() + ".tmp", open_mode::overwrite};
    std::string kept;
    judge_rows(limit, [&](std::string_view row, bool stays) {
      if (stays) kept += row;
      if (kept.size() >= piece) draft.write(std::exchange(kept, {}));
    });
    draft.write(kept);
    draft.sync();
    draft.close();
    if (::rename(draft.path().c_str(), path_.c_str()) != 0) fail_io("replace", path_);
    file_ = file{path_, open_mode::append};
  }

  std::filesystem::path path_;
  file file_;
};

}  // namespace detail

/// The writer policy for people without TensorBoard: it appends scalars to one CSV file, and leaves out the other
/// kinds. It is as lazy as an event_file_writer, and has the same options.
class csv_writer : public event_file_writer {
 public:
  csv_writer() = default;
  /// An empty path switches it off. Otherwise it names the file.
  template <class IfUsed = void>
  explicit csv_writer(const std::filesystem::path& path, const writer_options& options = {})
      : event_file_writer{path.empty() ? event_file_writer{}
                                       : event_file_writer{std::make_shared<detail::csv_sink<>>(path), options}} {}
};

}  // namespace hookline
