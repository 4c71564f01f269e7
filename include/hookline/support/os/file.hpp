#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/os/path.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace hookline::detail {

/// Throws an io_error that says "cannot <action> '<path>': <cause>".
[[noreturn]] void fail_io(std::string_view action, const std::filesystem::path& path, std::error_code cause);

/// The same, for the system call that has just failed.
[[noreturn]] void fail_io(std::string_view action, const std::filesystem::path& path);

/// Whether the cause is that the file was deleted, on this machine or on another.
[[nodiscard]] bool means_deleted(std::error_code cause) noexcept;

enum class open_mode : std::uint8_t {
  read,        ///< It does not wait if the file is a pipe.
  create_new,  ///< To write. It is an error if the file exists.
  overwrite,   ///< To write, from nothing.
  append,      ///< To read, and to write at the end. It creates a file that is missing.
  directory,   ///< Only to sync, on POSIX.
};

/// An open file, which others may still read, write, rename or delete. Every operation finishes its whole job or
/// throws an io_error that names the path.
class file {
 public:
  file() = default;
  file(std::filesystem::path path, open_mode mode);
  file(file&& other) noexcept;
  file& operator=(file other) noexcept;
  ~file();

  [[nodiscard]] static file open_to_read(std::filesystem::path path);
  [[nodiscard]] static file create_new(std::filesystem::path path);

  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }
  /// For the other headers of this folder. On Windows it is the handle.
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] bool is_regular() const;
  /// Whether no directory lists it any more.
  [[nodiscard]] bool is_deleted() const;
  /// Whether the path leads to this very file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;
  /// Where the file is after any renaming, or an empty path if the system does not know.
  [[nodiscard]] std::filesystem::path present_path() const;
  [[nodiscard]] std::uint64_t inode() const;
  /// When it was last changed, in seconds since 1970.
  [[nodiscard]] double modified_time() const;

  /// Sets the time of the last change to the present, where the file system allows it.
  void touch() noexcept;

  /// Does nothing on a file system that has no permissions, or on Windows, where a file gets its directory's.
  void set_permissions(std::filesystem::perms permissions) noexcept;

  void truncate(std::uint64_t size);

  /// Writes at the end.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text);

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  /// What `write_uncached_at` needs the offset, the address and the size to be multiples of.
  static constexpr std::size_t uncached_alignment = 4096;

  /// Writes straight from this memory to the disk, past the system's cache. It returns false if that is refused,
  /// and some of the bytes may have been written then.
  [[nodiscard]] bool write_uncached_at(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Returns the number of bytes read, which is short only at the end of the file.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> into) const;

  /// Reads the whole file, even one that does not know its size.
  [[nodiscard]] std::string read_all() const;

  /// Hands what was written to a network file system's server, as closing would, and does not wait for a disk.
  void flush();

  /// Sets the disk to work on part of the file without waiting for it, where the system can.
  void start_writeback(std::uint64_t offset, std::uint64_t size) noexcept;

  void sync();

  /// Takes what has been synced out of the system's cache, where the system can.
  void drop_from_cache() noexcept;

  /// Unlike the destructor, reports a failure: a network file system may save its bad news for this call.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/file.ipp>
#endif
