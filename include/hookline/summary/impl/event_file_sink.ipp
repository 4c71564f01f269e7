#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/record_reader.hpp>
#include <hookline/summary/event_file_sink.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/process.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline {

namespace detail {

[[nodiscard]] inline bool opens_with_start(const std::filesystem::path& path) {
  constexpr int records_examined = 64;
  record_reader records{path};
  for (int i = 0; i < records_examined; ++i) {
    const auto payload = records.next();
    if (!payload) break;
    if (start_step_of(*payload)) return true;
  }
  return false;
}

/// Whether a file, which need not be open, is known to have been deleted or moved from its path.
[[nodiscard]] inline bool is_gone(const file& written, const std::filesystem::path& path) {
  if (is_missing(path)) return true;
  try {
    return written.is_open() && written.is_deleted();
  } catch (const io_error&) {
    return false;
  }
}

/// A name that sorts after every event file there, whatever the clock did and whichever host wrote them.
[[nodiscard]] inline std::string next_event_file_name(const std::filesystem::path& directory, std::string_view suffix) {
  constexpr std::string_view prefix = "events.out.tfevents.";
  const auto host = host_name();
  const auto name_at = [&](long long stamp) {
    return fmt::format("{}{:010}.{}.{}{}", prefix, stamp, host, process_id(), suffix);
  };
  auto now = name_at(std::time(nullptr));
  std::string last;
  for (const auto& name : names_in(directory)) {
    if (name > last && is_event_file(directory, name)) last = name;
  }
  if (now > last) return now;
  if (const auto at = last.rfind(prefix); at != std::string::npos) {
    const auto stamp = std::strtoll(last.substr(at + prefix.size(), 10).c_str(), nullptr, 10);
    if (auto later = fmt::format("{}{}", std::string_view{last}.substr(0, at), name_at(stamp + 1)); later > last)
      return later;
  }
  return fmt::format("{}.{}", last, now);
}

}  // namespace detail

HOOKLINE_INLINE event_file_sink::event_file_sink(const std::filesystem::path& directory, std::string filename_suffix)
    : directory_{detail::pinned(directory)}, present_directory_{directory_}, suffix_{std::move(filename_suffix)} {
  if (detail::as_path(suffix_).has_parent_path() || suffix_.find('\0') != std::string::npos) {
    detail::fail("the filename_suffix '{}' cannot be part of a file's name", suffix_);
  }
  detail::require_usable(directory_ / detail::as_path("events" + suffix_));
}

HOOKLINE_INLINE event_file_sink::~event_file_sink() = default;

HOOKLINE_INLINE void event_file_sink::write(std::span<const std::byte> records) {
  if (!file_.is_open()) {
    create();
    if (records.size() >= detail::record_overhead) {
      first_record_size_ =
          detail::load<std::uint64_t>(reinterpret_cast<const char*>(records.data())) + detail::record_overhead;
    }
  }
  try {
    if (has_later_job()) detail::fail_io("write", path_, std::make_error_code(std::errc::device_or_resource_busy));
    file_.write(records);
    for (auto& end : doubtful_ends_) end.is_replaced = true;
    if (file_.is_deleted()) detail::fail_io("write", path_, std::make_error_code(std::errc::no_such_file_or_directory));
  } catch (...) {
    failed_file_ = std::exchange(file_, {});  // Loaders stop at a torn record, so nothing may follow it.
    throw;
  }
  try {
    cut_replaced_ends();
  } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): sync and close try again, and report it.
  }
}

HOOKLINE_INLINE void event_file_sink::sync() {
  if (file_.is_open()) {
    try {
      sync_file(file_);
    } catch (...) {
      file_ = {};
      throw;
    }
  }
  cut_replaced_ends();
}

HOOKLINE_INLINE void event_file_sink::close() {
  failed_file_ = {};
  std::erase_if(doubtful_ends_, [](const doubtful_end& end) { return !end.is_replaced; });
  file_.close();
  cut_replaced_ends();
  path_.clear();
}

HOOKLINE_INLINE std::optional<std::uint64_t> event_file_sink::recover(std::uint64_t settled) {
  // After a failed sync or close, a file can read well and yet not be on the disk. Such a file is closed by now.
  auto failed = std::exchange(file_.is_open() ? file_ : failed_file_, {});
  const auto path = std::exchange(path_, {});
  if (path.empty()) return 0;
  if (detail::is_gone(failed, path)) {
    lost_path_ = path;
    return 0;
  }
  auto standing = settled;
  bool is_sure = false;
  try {
    if (failed.is_open()) {
      const auto size = failed.size();
      if (size > first_record_size_) sync_file(failed);
      standing = size;
      is_sure = true;
    }
  } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): it stays in doubt.
  }
  if (is_sure && standing <= first_record_size_) {
    detail::discard_file(path);  // Retries on a full disk leave no empty files.
  } else if (!is_sure) {
    // A file that only repeats the doubtful end of an earlier one need not wait for its own replacement.
    const bool is_repeat =
        settled <= first_record_size_ && !doubtful_ends_.empty() && !doubtful_ends_.back().is_replaced;
    if (!is_repeat || detail::remove_file(path))
      doubtful_ends_.push_back({path, settled > first_record_size_ ? settled : 0});
  }
  return standing;
}

HOOKLINE_INLINE bool event_file_sink::is_used() const {
  const auto names = detail::names_in(directory_);
  return std::any_of(names.begin(), names.end(),
                     [this](const std::string& name) { return detail::is_event_file(directory_, name); });
}

HOOKLINE_INLINE std::shared_ptr<event_sink> event_file_sink::aside(std::string_view name) const {
  return std::make_shared<event_file_sink>(directory_ / detail::as_path(name), suffix_);
}

HOOKLINE_INLINE std::filesystem::path event_file_sink::directory() const { return directory_; }

HOOKLINE_INLINE bool event_file_sink::continues_unmarked_run() const {
  int files = 0;
  bool has_start = false;
  try {
    for (const auto& name : detail::names_in(directory_)) {
      if (has_start || !detail::is_event_file(directory_, name)) continue;
      ++files;
      has_start = detail::opens_with_start(directory_ / detail::as_path(name));
    }
  } catch (const error&) {
    return true;
  }
  return files > 1 && !has_start;
}

HOOKLINE_INLINE void event_file_sink::create() {
  if (has_later_job()) {
    const auto taken = (present_directory_ / "").parent_path();
    present_directory_ =
        detail::as_path(fmt::format("{}-displaced-{}", detail::path_text(taken), detail::process_id()));
    detail::log_warning("another job now writes to '{}', so this one's summaries go to '{}'", detail::path_text(taken),
                        detail::path_text(present_directory_));
  }
  detail::make_directories(present_directory_);
  file_ = detail::file::create_new(present_directory_ /
                                   detail::as_path(detail::next_event_file_name(present_directory_, suffix_)));
  path_ = file_.path();
  has_durable_name_ = false;
}

/// A directory that was deleted or moved is made again, unless another process has begun a run under its name.
HOOKLINE_INLINE bool event_file_sink::has_later_job() const {
  if (lost_path_.empty()) return false;
  constexpr std::size_t stamp_end = sizeof "events.out.tfevents.1234567890" - 1;
  const auto own_mark = fmt::format(".{}.{}", detail::host_name(), detail::process_id());
  const auto lost_stamp = detail::path_text(lost_path_.filename()).substr(0, stamp_end);
  const auto names = detail::names_in(present_directory_);
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return name >= lost_stamp && name.find(own_mark) == std::string::npos &&
           detail::is_event_file(present_directory_, name);
  });
}

HOOKLINE_INLINE void event_file_sink::sync_file(detail::file& written) {
  written.sync();
  if (has_durable_name_) return;
  // A directory that has been moved has taken the file along, and there is no path to sync.
  if (!detail::is_gone(written, written.path()) || written.is_deleted()) detail::sync_directory(present_directory_);
  has_durable_name_ = true;
}

HOOKLINE_INLINE void event_file_sink::cut_replaced_ends() {
  while (!doubtful_ends_.empty() && doubtful_ends_.front().is_replaced) {
    const auto& end = doubtful_ends_.front();
    std::error_code cause;
    if (end.offset == 0) {
      cause = detail::remove_file(end.path);
    } else if (detail::size_at(end.path, cause) > end.offset && !cause) {
      try {
        detail::file{end.path, detail::open_mode::append}.truncate(end.offset);
      } catch (const io_error& failure) {
        cause = failure.code();
      }
    }
    if (cause == std::errc::not_supported || cause == std::errc::function_not_supported ||
        cause == std::errc::operation_not_permitted) {
      detail::log_warning("cannot shorten '{}' ({}), so its last steps may show twice", detail::path_text(end.path),
                          cause.message());
    } else if (cause && cause != std::errc::no_such_file_or_directory) {
      detail::fail_io("shorten", end.path, cause);
    }
    doubtful_ends_.erase(doubtful_ends_.begin());
  }
}

}  // namespace hookline
