#pragma once

#include <hookline/support/os/file.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

namespace hookline::detail {

/// A file that is written under a hidden name, and takes its own only once it is whole and on disk.
class atomic_file {
 public:
  /// A file that it replaces passes on its permissions, so that a private one stays private.
  explicit atomic_file(std::filesystem::path target);

  atomic_file(const atomic_file&) = delete;

  ~atomic_file();

  /// If a file of this name is what a killed writer left, the name that it was to take.
  [[nodiscard]] static std::optional<std::string_view> target_of_leftover(std::string_view name);

  /// Adds to what earlier calls of `write` gave.
  void write(std::string_view text);

  /// A large write spares the processor and the system's cache, whose other contents it would push out. It goes
  /// straight to the disk if the offset and the address are multiples of `file::uncached_alignment`, and the file
  /// system allows.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Waits for the disk. The file still has its hidden name.
  void finish();

  /// Finishes the file and gives it its name. After a failure the name is gone again, unless it was there before.
  void publish();

 private:
  std::filesystem::path target_;
  file file_;
  bool is_large_ = false;
  bool tries_uncached_ = true;
  bool replaces_ = false;
  bool is_renamed_ = false;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/detail/impl/atomic_file.ipp>
#endif
