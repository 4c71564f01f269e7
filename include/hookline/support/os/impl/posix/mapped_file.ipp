#pragma once

#include <hookline/support/os/mapped_file.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <system_error>

namespace hookline::detail {

[[nodiscard]] inline std::string_view map_to_read(const file& opened, std::size_t size) {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.descriptor(), 0);
  if (start == MAP_FAILED) fail_io("map", opened.path());
  return {static_cast<const char*>(start), size};
}

inline void unmap(std::string_view bytes) noexcept { ::munmap(const_cast<char*>(bytes.data()), bytes.size()); }

/// Returns whether the kernel took this advice for the pages that hold the part.
inline bool advise(std::string_view part, int advice) noexcept {
  const auto lead = reinterpret_cast<std::uintptr_t>(part.data()) % static_cast<std::size_t>(::getpagesize());
  return ::madvise(const_cast<char*>(part.data()) - lead, lead + part.size(), advice) == 0;
}

inline void drop_pages(std::string_view part) noexcept { advise(part, MADV_DONTNEED); }

HOOKLINE_INLINE void mapped_file::fetch(std::string_view part) const {
  if (part.empty()) return;
#ifdef __linux__
  constexpr int populate_read = 22;  // MADV_POPULATE_READ, which older headers lack and Linux refuses before 5.14.
  if (advise(part, populate_read)) return;
  const bool is_unreadable = errno == EFAULT || errno == EIO;
  read_through(part);  // This also finds the cause, which madvise does not give.
  if (is_unreadable) fail_io("read", path(), std::make_error_code(std::errc::io_error));
#else
  read_through(part);
#endif
}

}  // namespace hookline::detail
