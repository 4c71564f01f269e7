#pragma once

#include <hookline/summary/record_reader.hpp>
#include <hookline/summary/scalar_record.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/os/file.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

struct read_options {
  /// Whether to pass over damaged records and count them, instead of stopping at the first.
  bool skip_damage = false;
};

namespace detail {

/// A place in the records of one event file, or of all the files of a run, with one file open at a time.
class run_cursor {
 public:
  run_cursor(const std::filesystem::path& path, read_options options) : path_{path}, options_{options} {
    std::error_code cause;
    is_run_ = std::filesystem::is_directory(path, cause);
    if (cause) fail_io("read", path, cause);
  }

  /// Why the last call of next() gave nothing.
  [[nodiscard]] read_status status() const noexcept { return status_; }
  /// The file being read, and the offset of the record that is next, incomplete or corrupt.
  [[nodiscard]] std::filesystem::path file() const { return is_run_ ? path_ / name_ : path_; }
  [[nodiscard]] std::uint64_t offset() const noexcept { return records_.offset(); }
  /// The damaged stretches that skip_damage has passed over.
  [[nodiscard]] std::int64_t skipped() const noexcept { return skipped_; }

  /// Throws if the reader has stopped at damage.
  void check() const {
    if (status_ != read_status::corrupt) return;
    fail("the event file '{}' is corrupt at byte {}: {}", file().native(), offset(), damage_);
  }

 protected:
  /// Gives `parse` the next payload, and returns false if there is none. A payload that makes it throw an hl::error is
  /// damage. After the end, the next call looks for what has been added to any file.
  template <class Parse>
  bool parse_next(Parse parse) {
    while (const auto payload = next_payload()) {
      try {
        parse(*payload);
        return true;
      } catch (const error& malformed) {
        if (options_.skip_damage) {
          ++skipped_;
          continue;
        }
        records_ = record_reader{file(), offset() - payload->size() - record_overhead};
        return stop_at_damage(malformed.what());
      }
    }
    return false;
  }

  /// Takes the next record if it is the usual one, a scalar with a short tag, which needs no general parser.
  [[nodiscard, gnu::always_inline]] bool take_short_scalar(scalar_point& point) {
    const auto size = read_short_scalar(records_.unread(), point);
    records_.consume(size);
    return size != 0;
  }

  [[nodiscard]] bool is_run() const noexcept { return is_run_; }
  [[nodiscard]] const std::string& file_name() const noexcept { return name_; }
  [[nodiscard]] record_reader& records() noexcept { return records_; }

 private:
  bool stop_at_damage(const char* cause) {
    status_ = read_status::corrupt;
    damage_ = cause;
    return false;
  }

  template <class IfUsed = void>
  [[nodiscard]] std::optional<std::string_view> next_payload() {
    if (std::exchange(is_at_end_, false)) {
      find_files();
      if (!open(offsets_.begin())) return std::nullopt;
    }
    while (true) {
      if (const auto payload = records_.next()) return payload;
      if (records_.status() != read_status::corrupt) {
        offsets_[name_] = offset();
        if (!open(offsets_.upper_bound(name_))) return std::nullopt;
      } else if (options_.skip_damage) {
        records_.skip_damage();
        ++skipped_;
      } else {
        stop_at_damage("a checksum is wrong, or a record claims 2 GiB or more");
        return std::nullopt;
      }
    }
  }

  /// They are read in the order of their names, as TensorBoard does.
  template <class IfUsed = void>
  void find_files() {
    if (!is_run_) return void(offsets_[{}]);
    for (const auto& name : names_in(path_)) {
      if (is_event_file(path_, name)) offsets_[std::string{name}];
    }
  }

  /// Returns false at the end of the files. A torn record in an earlier one is what a kill leaves, and is no fault.
  template <class IfUsed = void>
  bool open(std::map<std::string, std::uint64_t>::const_iterator next) {
    is_at_end_ = true;
    status_ = records_.status();
    if (next == offsets_.end()) return false;
    name_ = next->first;
    records_ = record_reader{file(), next->second};
    is_at_end_ = false;
    return true;
  }

  std::filesystem::path path_;
  read_options options_;
  bool is_run_ = false;
  bool is_at_end_ = true;
  std::map<std::string, std::uint64_t> offsets_;
  std::string name_;
  record_reader records_;
  read_status status_ = read_status::complete;
  std::string damage_;
  std::int64_t skipped_ = 0;
};

/// Lets a range-for drive a reader. It throws at damage, since the loop has no way to see a status.
template <class Reader, class Value>
class reader_iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Value;
  using difference_type = std::ptrdiff_t;
  using pointer = const Value*;
  using reference = const Value&;

  reader_iterator() = default;
  explicit reader_iterator(Reader& reader) : reader_{&reader} { ++*this; }

  reference operator*() const noexcept { return *value_; }
  pointer operator->() const noexcept { return value_; }
  [[gnu::always_inline]] reader_iterator& operator++() {
    value_ = reader_->next();
    if (value_ == nullptr) reader_->check();
    return *this;
  }
  void operator++(int) { ++*this; }
  friend bool operator==(const reader_iterator& a, const reader_iterator& b) noexcept { return a.value_ == b.value_; }

 private:
  Reader* reader_ = nullptr;
  const Value* value_ = nullptr;
};

}  // namespace detail
}  // namespace hookline
