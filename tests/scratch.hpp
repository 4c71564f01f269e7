#pragma once

#include <hookline/support/detail/temporary_directory.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

using scratch_directory = hookline::detail::temporary_directory;

/// Collects the library's messages, a line each, for as long as it lives.
class captured_log {
 public:
  captured_log()
      : before_{hookline::set_log_sink([this](hookline::log_level, std::string_view message) {
          const std::lock_guard lock{mutex_};
          (text_ += message) += '\n';
        })} {}
  captured_log(const captured_log&) = delete;
  ~captured_log() { hookline::set_log_sink(before_); }

  [[nodiscard]] std::string text() const {
    const std::lock_guard lock{mutex_};
    return text_;
  }

  /// Forgets what has been logged so far, such as a session's first line.
  void clear() {
    const std::lock_guard lock{mutex_};
    text_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
  hookline::log_sink before_;
};

inline std::string read_file(const std::filesystem::path& path) {
  const auto file = hookline::detail::file::open_to_read(path);
  std::string bytes(file.size(), '\0');
  bytes.resize(file.read_at(0, std::as_writable_bytes(std::span{bytes})));
  return bytes;
}

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  hookline::detail::file{path, hookline::detail::open_mode::overwrite}.write(bytes);
}

/// Takes its name away at once, as Linux and NTFS do. Wine would keep that until the file is closed.
inline void delete_open_file(const std::filesystem::path& path) { hookline::detail::discard_file(path); }
