#pragma once

#include <hookline/support/directory.hpp>
#include <hookline/support/file.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace hookline::detail {

[[nodiscard, gnu::noinline]] inline std::filesystem::path directory_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Creates the directory and those above it, so that they outlast a power cut as the files in them do.
[[gnu::noinline]] inline void make_durable_directories(const std::filesystem::path& directory) {
  std::error_code ignored;
  if (std::filesystem::is_directory(directory, ignored)) return;
  const auto parent = directory_of(directory);
  if (parent != directory && !std::filesystem::exists(parent, ignored)) make_durable_directories(parent);
  make_directories(directory);
  if (::access(parent.c_str(), R_OK) == 0) sync_directory(parent);
}

/// A file that is written under a hidden name, and takes its own only once it is whole and on disk.
class atomic_file {
 public:
  [[gnu::noinline]] explicit atomic_file(std::filesystem::path target) : target_{std::move(target)} {
    struct stat found{};
    replaces_ = ::stat(target_.c_str(), &found) == 0;
    if (replaces_ && !S_ISREG(found.st_mode)) fail("cannot replace '{}': it is not a regular file", target_.native());
    const auto name = target_.filename().native().substr(0, 200);
    for (int attempt = 0; !file_.is_open(); ++attempt) {
      try {
        file_ = file::create_new(directory_of(target_) / formatted(".{}.{}-{}.tmp", name, ::getpid(), attempt));
      } catch (const io_error& failure) {
        if (failure.code() != std::errc::file_exists) fail_io("create", target_, failure.code());
      }
    }
    // A private file stays private. Some file systems have no permissions to set.
    if (replaces_) ::fchmod(file_.descriptor(), found.st_mode & 0777U);
  }
  atomic_file(const atomic_file&) = delete;
  ~atomic_file() {
    if (!is_renamed_) ::unlink(file_.path().c_str());
  }

  /// Whether a file of this name is what a killed writer left of a target whose name starts so.
  [[nodiscard]] static bool is_leftover(std::string_view name, std::string_view target_start) {
    return name.starts_with('.') && name.substr(1).starts_with(target_start) && name.ends_with(".tmp") &&
           name.find(".safetensors.") != std::string_view::npos;
  }

  /// The disk is set to work as the bytes arrive, so that little is left for the sync.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
    file_.write_at(offset, bytes);
#ifdef SYNC_FILE_RANGE_WRITE
    constexpr std::uint64_t stretch = 8 << 20;
    if (offset + bytes.size() < handed_to_disk_ + stretch) return;
    ::sync_file_range(file_.descriptor(), static_cast<off_t>(handed_to_disk_), stretch, SYNC_FILE_RANGE_WRITE);
    handed_to_disk_ += stretch;
#endif
  }

  void finish() {
    file_.sync();
    file_.close();
  }

  /// Requires finish(). After a failure the name is gone again, unless it was there before.
  [[gnu::noinline]] void publish() {
    if (std::rename(file_.path().c_str(), target_.c_str()) != 0) fail_io("rename a new file to", target_);
    is_renamed_ = true;
    try {
      sync_directory(directory_of(target_));
    } catch (...) {
      if (!replaces_) ::unlink(target_.c_str());
      throw;
    }
  }

 private:
  std::filesystem::path target_;
  file file_;
  std::uint64_t handed_to_disk_ = 0;
  bool replaces_ = false;
  bool is_renamed_ = false;
};

}  // namespace hookline::detail
