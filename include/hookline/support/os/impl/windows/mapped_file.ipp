#pragma once

#include <hookline/support/os/impl/windows/calls.hpp>
#include <hookline/support/os/mapped_file.hpp>

#include <cstddef>
#include <string_view>

namespace hookline::detail {

[[nodiscard]] inline std::string_view map_to_read(const file& opened, std::size_t size) {
  constexpr win32::dword read_only_pages = 0x2;
  constexpr win32::dword view_to_read = 0x4;
  const win32::unique_handle mapping{
      win32::CreateFileMappingW(win32::handle_of(opened.descriptor()), nullptr, read_only_pages, 0, 0, nullptr)};
  const void* start = mapping ? win32::MapViewOfFile(mapping.get(), view_to_read, 0, 0, size) : nullptr;
  if (start == nullptr) fail_io("map", opened.path());
  return {static_cast<const char*>(start), size};
}

inline void unmap(std::string_view bytes) noexcept { win32::UnmapViewOfFile(bytes.data()); }

/// Unlocking pages that are not locked is how Windows is told to take them out of the working set.
inline void drop_pages(std::string_view part) noexcept {
  win32::VirtualUnlock(const_cast<char*>(part.data()), part.size());
}

HOOKLINE_INLINE void mapped_file::fetch(std::string_view part) const { read_through(part); }

}  // namespace hookline::detail
