#pragma once

#include <hookline/support/os/file.hpp>
#include <hookline/support/os/mapped_file.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE mapped_file::mapped_file(std::filesystem::path path) : file_{std::move(path), open_mode::read} {
  if (!file_.is_regular()) fail("cannot read '{}': it is not a regular file", file_.path().native());
  const auto size = static_cast<std::size_t>(file_.size());
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_.descriptor(), 0);
  if (start == MAP_FAILED) fail_io("map", file_.path());
  bytes_ = {static_cast<const char*>(start), size};
}

HOOKLINE_INLINE mapped_file::~mapped_file() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

HOOKLINE_INLINE void mapped_file::fetch(std::string_view part) const {
  if (part.empty()) return;
  constexpr int populate_read = 22;  // MADV_POPULATE_READ, which older headers lack and Linux refuses before 5.14.
  const auto lead = static_cast<std::size_t>(part.data() - bytes_.data()) % static_cast<std::size_t>(::getpagesize());
  if (::madvise(const_cast<char*>(part.data()) - lead, lead + part.size(), populate_read) == 0) return;
  const bool is_unreadable = errno == EFAULT || errno == EIO;
  read_through(part);  // This also finds the cause, which madvise does not give.
  if (is_unreadable) fail_io("read", path(), std::make_error_code(std::errc::io_error));
}

HOOKLINE_INLINE void mapped_file::release(std::string_view part) const noexcept {
  const auto offset = reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(bytes_.data());
  if (offset >= bytes_.size() || part.size() > bytes_.size() - offset) return;
  const auto lead = offset % static_cast<std::size_t>(::getpagesize());
  ::madvise(const_cast<char*>(part.data()) - lead, lead + part.size(), MADV_DONTNEED);
}

/// Brings the part into the kernel's cache with plain reads, which can report a failure.
HOOKLINE_INLINE void mapped_file::read_through(std::string_view part) const {
  std::string buffer(std::min<std::size_t>(part.size(), 64 << 10), '\0');
  while (!part.empty()) {
    const auto into = std::as_writable_bytes(std::span{buffer}).first(std::min(buffer.size(), part.size()));
    if (file_.read_at(static_cast<std::uint64_t>(part.data() - bytes_.data()), into) < into.size()) {
      fail_io("read", path(), std::make_error_code(std::errc::io_error));
    }
    part.remove_prefix(into.size());
  }
}

}  // namespace hookline::detail
