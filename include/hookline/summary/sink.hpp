#pragma once

#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/record_reader.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

namespace hookline {

/// Where an event_file_writer's bytes go. It is called by one thread at a time, and fails by throwing.
class HOOKLINE_PROCESS_WIDE event_sink {
 public:
  virtual ~event_sink() = default;

  /// Takes whole records. The first call, and the first after a failure or close(), begins a new event file.
  virtual void write(std::span<const std::byte> records) = 0;
  /// Makes what was written durable.
  virtual void sync() {}
  virtual void close() {}

  /// The run's directory, if there is one. Any thread may ask at any time.
  [[nodiscard]] virtual std::filesystem::path directory() const { return {}; }
  /// The directory or file that it writes, if any. Writers whose sinks have the same one share the first of those
  /// sinks.
  [[nodiscard]] virtual std::filesystem::path destination() const { return directory(); }
  /// Whether the run has earlier files, none of which is known to hold a START. Any thread may ask at any time.
  [[nodiscard]] virtual bool continues_unmarked_run() const { return false; }
};

/// Writes a new event file in a directory, and creates both with the first write.
class HOOKLINE_PROCESS_WIDE event_file_sink final : public event_sink {
 public:
  explicit event_file_sink(const std::filesystem::path& directory, std::string filename_suffix = {})
      : directory_{detail::pinned(directory)}, suffix_{std::move(filename_suffix)} {
    if (suffix_.find('/') != std::string::npos || suffix_.find('\0') != std::string::npos) {
      detail::fail("the filename_suffix '{}' cannot be part of a file's name", suffix_);
    }
  }

  void write(std::span<const std::byte> records) override {
    const bool is_new = !file_.is_open();
    if (is_new) create();
    try {
      file_.write(records);
      if (file_.is_deleted()) {
        detail::fail_io("write", file_.path(), std::make_error_code(std::errc::no_such_file_or_directory));
      }
    } catch (...) {
      // Loaders stop at a torn record, so nothing may follow it. Retries on a full disk leave no litter.
      if (is_new) ::unlink(file_.path().c_str());
      file_ = {};
      throw;
    }
  }

  void sync() override {
    if (!file_.is_open()) return;
    file_.sync();
    if (!std::exchange(has_durable_name_, true)) detail::sync_directory(directory_);
  }

  void close() override { file_.close(); }

  [[nodiscard]] std::filesystem::path directory() const override { return directory_; }

  [[nodiscard]] bool continues_unmarked_run() const override {
    int files = 0;
    bool has_start = false;
    try {
      for (const auto& name : detail::names_in(directory_)) {
        if (has_start || !detail::is_event_file(directory_, name)) continue;
        ++files;
        has_start = opens_with_start(directory_ / name);
      }
    } catch (const error&) {
      return true;
    }
    return files > 1 && !has_start;
  }

 private:
  [[nodiscard]] static bool opens_with_start(const std::filesystem::path& path) {
    constexpr int records_examined = 64;
    detail::record_reader records{path};
    for (int i = 0; i < records_examined; ++i) {
      const auto payload = records.next();
      if (!payload) break;
      if (detail::start_step_of(*payload)) return true;
    }
    return false;
  }

  /// A name that sorts after every event file there, whatever the clock did and whichever host wrote them.
  [[nodiscard]] std::string next_name() const {
    constexpr std::string_view prefix = "events.out.tfevents.";
    std::array<char, 65> host{};
    ::gethostname(host.data(), host.size() - 1);
    const auto name_at = [&](long long stamp) {
      return fmt::format("{}{:010}.{}.{}{}", prefix, stamp, host.data(), ::getpid(), suffix_);
    };
    auto now = name_at(std::time(nullptr));
    std::string last;
    for (const auto& name : detail::names_in(directory_)) {
      if (name > last && detail::is_event_file(directory_, name)) last = name;
    }
    if (now > last) return now;
    if (const auto at = last.rfind(prefix); at != std::string::npos) {
      const auto stamp = std::strtoll(last.substr(at + prefix.size(), 10).c_str(), nullptr, 10);
      if (auto later = fmt::format("{}{}", std::string_view{last}.substr(0, at), name_at(stamp + 1));
          later > last)
        return later;
    }
    return fmt::format("{}.{}", last, now);
  }

  void create() {
    detail::make_directories(directory_);
    file_ = detail::file::create_new(directory_ / next_name());
    has_durable_name_ = false;
  }

  std::filesystem::path directory_;
  std::string suffix_;
  detail::file file_;
  bool has_durable_name_ = false;
};

}  // namespace hookline
