#pragma once

#include <hookline/support/os/file.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

/// macOS refuses to read or write 2 GB in one call.
[[nodiscard]] inline std::size_t one_call_of(std::size_t size) noexcept {
  return std::min(size, std::size_t{1} << 30U);
}

/// Returns whether the file is on the disk itself. On macOS, fsync leaves it in the disk's cache.
[[nodiscard]] inline bool sync_to_disk(const file& opened) noexcept {
#ifdef F_FULLFSYNC
  if (::fcntl(opened.descriptor(), F_FULLFSYNC) == 0) return true;
  if (errno != ENOTSUP && errno != EINVAL && errno != ENOTTY) return false;
#endif
  return ::fsync(opened.descriptor()) == 0;
}

/// Returns whether the file system agrees.
[[nodiscard]] inline bool set_uncached(const file& opened, bool is_uncached) noexcept {
#ifdef __APPLE__
  return ::fcntl(opened.descriptor(), F_NOCACHE, is_uncached ? 1 : 0) == 0;
#else
  const int flags = ::fcntl(opened.descriptor(), F_GETFL);
  return flags >= 0 && ::fcntl(opened.descriptor(), F_SETFL, is_uncached ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
#endif
}

[[nodiscard]] inline struct stat status_of(const file& opened) {
  struct stat found{};
  if (::fstat(opened.descriptor(), &found) != 0) fail_io("examine", opened.path());
  return found;
}

HOOKLINE_INLINE void fail_io(std::string_view action, const std::filesystem::path& path) {
  fail_io(action, path, {errno, std::generic_category()});
}

HOOKLINE_INLINE bool means_deleted(std::error_code cause) noexcept {
  return cause.value() == ENOENT || cause.value() == ESTALE;
}

/// Fills whichever of descriptors 0 to 2 are closed, so that no file takes their place and receives the log. Reading
/// and writing them still fails, and they are closed again in a program that this one starts.
inline void reserve_standard_descriptors() noexcept {
  for (int standard = 0; standard <= STDERR_FILENO; ++standard) {
    if (::fcntl(standard, F_GETFD) >= 0) continue;
    const int filler = ::open("/dev/null", (standard == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    if (filler > STDERR_FILENO) ::close(filler);
  }
}

HOOKLINE_INLINE file::file(std::filesystem::path path, open_mode mode) : path_{std::move(path)} {
  require_usable(path_);
  constexpr std::array flags_by_mode{O_RDONLY | O_NONBLOCK, O_WRONLY | O_CREAT | O_EXCL, O_WRONLY | O_CREAT | O_TRUNC,
                                     O_RDWR | O_CREAT | O_APPEND, O_RDONLY | O_DIRECTORY};
  const int flags = flags_by_mode.at(static_cast<std::size_t>(mode));
  // A file that is only read cannot receive a stray write, so it is enough to move it afterwards.
  if ((flags & O_CREAT) != 0) reserve_standard_descriptors();
  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO) {
    const int low = std::exchange(descriptor_, ::fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    const int cause = errno;
    ::close(low);
    errno = cause;
  }
  if (descriptor_ < 0) fail_io((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

HOOKLINE_INLINE file::~file() {
  if (is_open()) ::close(descriptor_);
}

HOOKLINE_INLINE std::uint64_t file::size() const { return static_cast<std::uint64_t>(status_of(*this).st_size); }

HOOKLINE_INLINE bool file::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

HOOKLINE_INLINE bool file::is_deleted() const { return status_of(*this).st_nlink == 0; }

HOOKLINE_INLINE bool file::is_at(const std::filesystem::path& path) const {
  struct stat named{};
  if (::stat(path.c_str(), &named) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return false;
    fail_io("examine", path);
  }
  const auto own = status_of(*this);
  return named.st_dev == own.st_dev && named.st_ino == own.st_ino;
}

HOOKLINE_INLINE std::filesystem::path file::present_path() const {
#ifdef __APPLE__
  std::array<char, PATH_MAX> name{};
  ::fcntl(descriptor_, F_GETPATH, name.data());
  const std::filesystem::path found = name.data();
#else
  std::error_code ignored;
  const auto found = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor_), ignored);
#endif
  return is_at(found) ? found : std::filesystem::path{};
}

HOOKLINE_INLINE std::uint64_t file::inode() const { return status_of(*this).st_ino; }

HOOKLINE_INLINE double file::modified_time() const {
#ifdef __APPLE__
  const auto time = status_of(*this).st_mtimespec;
#else
  const auto time = status_of(*this).st_mtim;
#endif
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * 1e-9);
}

HOOKLINE_INLINE void file::touch() noexcept { ::futimens(descriptor_, nullptr); }

HOOKLINE_INLINE void file::set_permissions(std::filesystem::perms permissions) noexcept {
  ::fchmod(descriptor_, static_cast<mode_t>(permissions & std::filesystem::perms::all));
}

HOOKLINE_INLINE void file::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_io("shorten", path_);
}

HOOKLINE_INLINE void file::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), one_call_of(bytes.size()));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_io("write", path_);
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

HOOKLINE_INLINE void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto put =
        ::pwrite(descriptor_, bytes.data() + done, one_call_of(bytes.size() - done), static_cast<off_t>(offset + done));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) fail_io("write", path_);
    done += static_cast<std::size_t>(put);
  }
}

HOOKLINE_INLINE bool file::write_uncached_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (!set_uncached(*this, true)) return false;
  const auto put = ::pwrite(descriptor_, bytes.data(), one_call_of(bytes.size()), static_cast<off_t>(offset));
  if (put < 0 && errno != EINVAL && errno != ENOTSUP && errno != EFAULT && errno != EINTR) fail_io("write", path_);
  if (!set_uncached(*this, false)) fail_io("write", path_);
  return std::cmp_equal(put, bytes.size());
}

HOOKLINE_INLINE std::size_t file::read_at(std::uint64_t offset, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const auto got =
        ::pread(descriptor_, into.data() + done, one_call_of(into.size() - done), static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_io("read", path_);
    if (got == 0) break;
    done += static_cast<std::size_t>(got);
  }
  return done;
}

HOOKLINE_INLINE void file::flush() {
  const int copy = ::fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0 || ::close(copy) != 0) fail_io("write", path_);
}

HOOKLINE_INLINE void file::start_writeback([[maybe_unused]] std::uint64_t offset,
                                           [[maybe_unused]] std::uint64_t size) noexcept {
#ifdef SYNC_FILE_RANGE_WRITE
  ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
#endif
}

HOOKLINE_INLINE void file::sync() {
  if (!sync_to_disk(*this)) fail_io("sync", path_);
}

HOOKLINE_INLINE void file::drop_from_cache() noexcept {
#ifdef POSIX_FADV_DONTNEED
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
#endif
}

HOOKLINE_INLINE void file::close() {
  if (is_open() && ::close(std::exchange(descriptor_, -1)) != 0) fail_io("close", path_);
}

}  // namespace hookline::detail
