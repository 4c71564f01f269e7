#pragma once

#include <hookline/support/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

/// Throws "cannot <action> '<path>': <cause>".
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_io(std::string_view action, const std::filesystem::path& path,
                                                           std::error_code cause = {errno, std::generic_category()}) {
  throw io_error{formatted("cannot {} '{}': {}", action, path.native(), cause.message()), cause};
}

/// An open descriptor. Every operation finishes its whole job or throws an io_error that names the path.
class file {
 public:
  file() = default;
  [[gnu::noinline]] file(std::filesystem::path path, int flags)
      : path_{std::move(path)}, descriptor_{::open(path_.c_str(), flags | O_CLOEXEC, 0666)} {
    if (descriptor_ < 0) fail_io((flags & O_CREAT) != 0 ? "create" : "open", path_);
  }
  file(file&& other) noexcept : path_{std::move(other.path_)}, descriptor_{std::exchange(other.descriptor_, -1)} {}
  [[gnu::noinline]] file& operator=(file other) noexcept {
    std::swap(path_, other.path_);
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  [[gnu::noinline]] ~file() {
    if (is_open()) ::close(descriptor_);
  }

  [[nodiscard]] static file open_to_read(std::filesystem::path path) { return {std::move(path), O_RDONLY}; }
  [[nodiscard]] static file create_new(std::filesystem::path path) {
    return {std::move(path), O_WRONLY | O_CREAT | O_EXCL};
  }

  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  [[nodiscard]] struct stat status() const {
    struct stat found{};
    if (::fstat(descriptor_, &found) != 0) fail_io("examine", path_);
    return found;
  }
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }

  void write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const auto written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) fail_io("write", path_);
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }
  void write(std::string_view text) { write(std::as_bytes(std::span{text})); }

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
    for (std::size_t done = 0; done < bytes.size();) {
      const auto put =
          ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
      if (put < 0 && errno == EINTR) continue;
      if (put < 0) fail_io("write", path_);
      done += static_cast<std::size_t>(put);
    }
  }

  /// Returns the number of bytes read, which is short only at the end of the file.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> into) const {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto got = ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail_io("read", path_);
      if (got == 0) break;
      done += static_cast<std::size_t>(got);
    }
    return done;
  }

  void sync() {
    if (::fsync(descriptor_) != 0) fail_io("sync", path_);
  }

  /// Unlike the destructor, reports a failure: a network file system may save its bad news for this call.
  void close() {
    if (is_open() && ::close(std::exchange(descriptor_, -1)) != 0) fail_io("close", path_);
  }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace hookline::detail
