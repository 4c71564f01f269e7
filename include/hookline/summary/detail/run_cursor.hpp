#pragma once

#include <hookline/summary/detail/record_reader.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/read_options.hpp>
#include <hookline/support/detail/git_lfs.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

/// A place in the records of one event file, or of all the files of a run, with one file open at a time.
class run_cursor {
 public:
  run_cursor(const std::filesystem::path& path, read_options options) : path_{path}, options_{options} {
    std::error_code cause;
    is_run_ = is_directory(status_at(path, cause));
    if (cause) fail_io("read", path, cause);
  }

  virtual ~run_cursor() = default;

  // run_reader gives the contracts of these.
  [[nodiscard]] read_status status() const noexcept { return status_; }
  [[nodiscard]] std::filesystem::path file() const { return is_run_ ? path_ / as_path(name_) : path_; }
  [[nodiscard]] std::uint64_t offset() const noexcept { return records_.offset(); }
  [[nodiscard]] std::int64_t skipped() const noexcept { return skipped_; }

  void check() const {
    if (status_ != read_status::corrupt) return;
    if (offset() == 0) refuse_lfs_pointer({records_.unread().data(), records_.unread().size()}, path_text(file()));
    fail("the event file '{}' is corrupt at byte {}: {}", path_text(file()), offset(), damage_);
  }

  [[nodiscard]] bool is_run() const noexcept { return is_run_; }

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
  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] bool take_short_scalar(scalar_point& point) {
    const auto size = read_short_scalar(records_.unread(), point);
    records_.consume(size);
    return size != 0;
  }

  [[nodiscard]] record_reader& records() noexcept { return records_; }

 private:
  bool stop_at_damage(const char* cause) {
    status_ = read_status::corrupt;
    damage_ = cause;
    return false;
  }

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
  void find_files() {
    if (!is_run_) return void(offsets_[{}]);
    for (const auto& name : names_in(path_)) {
      if (is_event_file(path_, name)) offsets_[std::string{name}];
    }
  }

  /// Returns false at the end of the files. A torn record in an earlier one is what a kill leaves, and is no fault.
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

}  // namespace hookline::detail
