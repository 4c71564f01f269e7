#pragma once

// A table of scalars, as a csv_writer left it or as a spreadsheet has saved it since.

#include <hookline/summary/csv_row.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

[[nodiscard]] inline std::string read_text(const file& source, std::uint64_t offset, std::size_t size) {
  std::string text(size, '\0');
  text.resize(source.read_at(offset, std::as_writable_bytes(std::span{text})));
  return text;
}

/// Replaces `cells` with those of a line, without the quotes and the spaces around them.
inline void split_cells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  bool is_quoted = false;
  for (std::size_t start = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '"') is_quoted = !is_quoted;
    if (end < line.size() && (is_quoted || line[end] != delimiter)) continue;
    constexpr std::string_view padding = " \t\r\n\"";
    auto cell = line.substr(start, end - start);
    cell.remove_prefix(std::min(cell.find_first_not_of(padding), cell.size()));
    cells.push_back(cell.substr(0, cell.find_last_not_of(padding) + 1));
    start = end + 1;
  }
}

/// One line of a table, with its ending.
struct table_line {
  std::string_view text;
  std::optional<std::int64_t> step{};  ///< A header, a title, a note and an empty line have none.
  std::string_view tag{};
};

/// Reads a table's lines, learns its form from them, and makes new rows in that form.
class csv_table {
 public:
  [[nodiscard]] bool has_header() const noexcept { return has_header_; }
  [[nodiscard]] std::string_view line_end() const noexcept { return line_end_; }

  /// Visits each line but a last one that a kill cut short. Throws an hl::error if the file is something else, or if a
  /// row's step is not certain.
  void read(const file& source, function_ref<void(const table_line&)> visit) {
    constexpr std::size_t piece = std::size_t{1} << 16U;
    *this = {};
    path_ = path_text(source.path());
    std::string unread = read_text(source, 0, piece);
    if (unread.starts_with("\xFF\xFE") || unread.starts_with("\xFE\xFF")) {
      fail("'{}' is in UTF-16; save it as CSV in UTF-8", path_);
    }
    if (unread.size() < csv_header.size() - 1 && csv_header.starts_with(without_mark(unread))) return;
    const auto first_end = unread.find_first_of("\r\n");
    const char ending =
        first_end != std::string::npos && unread[first_end] == '\r' && unread[first_end + 1] != '\n' ? '\r' : '\n';
    for (std::uint64_t offset = unread.size();;) {
      std::size_t start = 0;
      for (std::size_t end = 0; (end = unread.find(ending, start)) != std::string::npos; start = end + 1) {
        visit(examine(std::string_view{unread}.substr(start, end + 1 - start)));
      }
      unread.erase(0, start);
      const auto more = read_text(source, offset, piece);
      if (more.empty()) break;
      offset += more.size();
      unread += more;
    }
    if (!unread.empty() && !is_cut_short(unread)) visit(examine(unread));
    if (!has_header_ && has_content_) refuse();
  }

  /// Puts a row that csv_row made into this table's form.
  [[nodiscard]] std::string restyled(std::string_view row) {
    if (delimiter_ == ',' && decimal_mark_ == '.' && line_end_ == "\n" && width_ == names.size() &&
        columns_ == usual_columns) {
      return std::string{row};
    }
    split_cells(row, ',', cells_);
    const auto tag_start = row.find(',') + 1;
    cells_[tag] = row.substr(tag_start, row.rfind('"') + 1 - tag_start);
    std::string styled;
    for (std::size_t place = 0; place < width_; ++place) {
      if (place > 0) styled += delimiter_;
      const auto name = static_cast<std::size_t>(std::find(columns_.begin(), columns_.end(), place) - columns_.begin());
      if (name == names.size()) continue;
      std::string cell{cells_[name]};
      if (name >= value) std::replace(cell.begin(), cell.end(), '.', decimal_mark_);
      styled += cell;
    }
    return styled += line_end_;
  }

 private:
  enum column : std::uint8_t { step, tag, value, wall_time };
  static constexpr std::array<std::string_view, 4> names{"step", "tag", "value", "walltime"};
  static constexpr std::array<std::size_t, 4> usual_columns{0, 1, 2, 3};
  static constexpr std::string_view digits = "0123456789";

  [[nodiscard]] static std::string_view without_mark(std::string_view text) noexcept {
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
  }

  [[noreturn]] void refuse() const {
    fail("'{}' exists, and is not a table of scalars: it has no header with step, tag, value and wall_time", path_);
  }

  [[nodiscard]] std::string_view cell_of(column name) const noexcept {
    return columns_[name] < cells_.size() ? cells_[columns_[name]] : std::string_view{};
  }

  /// A spreadsheet may leave a whole row without an ending, too.
  [[nodiscard]] bool is_cut_short(std::string_view line) {
    if (!has_header_) return false;
    split_cells(line, delimiter_, cells_);
    return cell_of(wall_time).empty() && parse_number<std::int64_t>(cell_of(step)).has_value();
  }

  [[nodiscard]] table_line examine(std::string_view line) {
    constexpr std::int64_t most_title_lines = 100;
    ++line_number_;
    if (!has_header_) {
      has_content_ |= without_mark(line).find_first_not_of(" \t\r\n") != std::string_view::npos;
      if (!take_header(without_mark(line)) && line_number_ > most_title_lines) refuse();
      return {line};
    }
    split_cells(line, delimiter_, cells_);
    if (delimiter_ != ',') {
      for (const auto number : {cell_of(value), cell_of(wall_time)}) {
        const auto mark = number.find_last_of(".,");
        if (mark != std::string_view::npos && number.find(number[mark]) == mark && !cell_of(tag).empty())
          decimal_mark_ = number[mark];
      }
    }
    if (cell_of(tag).empty() || cell_of(step).find_first_of(digits) == std::string_view::npos) return {line};
    const bool is_split = cells_.size() > width_ && parse_number<unsigned>(cell_of(tag));
    const auto found = is_split ? std::nullopt : step_in(cell_of(step));
    if (!found) {
      fail(
          "line {} of '{}' is ambiguous, since its step is not plainly a whole number: {}. Save the steps without "
          "separators, decimals or exponents, or move the file away",
          line_number_, path_, printable(line.substr(0, std::min<std::size_t>(line.find_first_of("\r\n"), 80))));
    }
    return {line, found, cell_of(tag)};
  }

  [[nodiscard]] bool take_header(std::string_view line) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      split_cells(line, delimiter, cells_);
      columns_.fill(cells_.size());
      for (auto place = cells_.size(); place-- > 0;) {
        std::string word;
        for (const char letter : cells_[place]) {
          if (const auto lower = static_cast<char>(letter | 0x20); lower >= 'a' && lower <= 'z') word += lower;
        }
        if (const auto* name = std::find(names.begin(), names.end(), word); name != names.end())
          columns_[static_cast<std::size_t>(name - names.begin())] = place;
      }
      if (std::find(columns_.begin(), columns_.end(), cells_.size()) != columns_.end()) continue;
      delimiter_ = delimiter;
      width_ = cells_.size();
      line_end_ = line.ends_with("\r\n") ? "\r\n" : line.ends_with('\r') ? "\r" : "\n";
      return has_header_ = true;
    }
    return false;
  }

  /// Takes 3000, 3,000, 3 000 and 3000.00. It refuses 3.000 where the point may be a decimal mark, and 3.0E+03, which
  /// may have been rounded.
  [[nodiscard]] std::optional<std::int64_t> step_in(std::string_view cell) const {
    if (const auto plain = parse_number<std::int64_t>(cell)) return plain;
    if (cell.starts_with('\'') || cell.starts_with('+')) cell.remove_prefix(1);
    if (const auto mark = cell.rfind(decimal_mark_); mark != std::string_view::npos) {
      const auto fraction = cell.substr(mark + 1);
      if ((fraction.size() == 3 && mark <= 3) || fraction.find_first_not_of('0') != std::string_view::npos)
        return std::nullopt;
      cell = cell.substr(0, mark);
    }
    const auto take_digits = [&cell] {
      const auto taken = cell.substr(0, cell.find_first_not_of(digits));
      cell.remove_prefix(taken.size());
      return taken;
    };
    std::string whole{take_digits()};
    while (!cell.empty()) {
      const auto size = cell.size();
      for (const std::string_view gap : {",", ".", " ", "'", "\xC2\xA0", "\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
        if (cell.size() == size && cell.starts_with(gap)) cell.remove_prefix(gap.size());
      }
      const auto group = take_digits();
      const bool is_indian_pair = group.size() == 2 && cell.starts_with(',');
      if (whole.empty() || (group.size() != 3 && !is_indian_pair)) return std::nullopt;
      whole += group;
    }
    return parse_number<std::int64_t>(whole);
  }

  std::string path_;
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> cells_;
  std::array<std::size_t, 4> columns_ = usual_columns;
  std::size_t width_ = names.size();
  std::string_view line_end_ = "\n";
  char delimiter_ = ',';
  char decimal_mark_ = '.';
  bool has_header_ = false;
  bool has_content_ = false;
};

}  // namespace hookline::detail
