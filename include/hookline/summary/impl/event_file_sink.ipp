#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/record_reader.hpp>
#include <hookline/summary/event_file_sink.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/process.hpp>

#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <filesystem>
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
    : directory_{detail::pinned(directory)}, suffix_{std::move(filename_suffix)} {
  if (suffix_.find('/') != std::string::npos || suffix_.find('\0') != std::string::npos) {
    detail::fail("the filename_suffix '{}' cannot be part of a file's name", suffix_);
  }
}

HOOKLINE_INLINE void event_file_sink::write(std::span<const std::byte> records) {
  const bool is_new = !file_.is_open();
  if (is_new) create();
  try {
    file_.write(records);
    if (file_.is_deleted()) {
      detail::fail_io("write", file_.path(), std::make_error_code(std::errc::no_such_file_or_directory));
    }
  } catch (...) {
    // Loaders stop at a torn record, so nothing may follow it. Retries on a full disk leave no empty files.
    if (is_new) detail::remove_file(file_.path());
    file_ = {};
    throw;
  }
}

HOOKLINE_INLINE void event_file_sink::sync() {
  if (!file_.is_open()) return;
  file_.sync();
  if (!std::exchange(has_durable_name_, true)) detail::sync_directory(directory_);
}

HOOKLINE_INLINE void event_file_sink::close() { file_.close(); }

HOOKLINE_INLINE std::filesystem::path event_file_sink::directory() const { return directory_; }

HOOKLINE_INLINE bool event_file_sink::continues_unmarked_run() const {
  int files = 0;
  bool has_start = false;
  try {
    for (const auto& name : detail::names_in(directory_)) {
      if (has_start || !detail::is_event_file(directory_, name)) continue;
      ++files;
      has_start = detail::opens_with_start(directory_ / name);
    }
  } catch (const error&) {
    return true;
  }
  return files > 1 && !has_start;
}

HOOKLINE_INLINE void event_file_sink::create() {
  detail::make_directories(directory_);
  file_ = detail::file::create_new(directory_ / detail::next_event_file_name(directory_, suffix_));
  has_durable_name_ = false;
}

}  // namespace hookline
