#pragma once

#include <hookline/support/os/mapped_file.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/mapped_file.ipp>
#else
#include <hookline/support/os/impl/posix/mapped_file.ipp>
#endif

#include <algorithm>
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
  if (!file_.is_regular()) fail("cannot read '{}': it is not a regular file", path_text(file_.path()));
  if (const auto size = static_cast<std::size_t>(file_.size()); size > 0) bytes_ = map_to_read(file_, size);
}

HOOKLINE_INLINE mapped_file::~mapped_file() {
  if (!bytes_.empty()) unmap(bytes_);
}

HOOKLINE_INLINE void mapped_file::release(std::string_view part) const noexcept {
  const auto offset = reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(bytes_.data());
  if (offset < bytes_.size() && part.size() <= bytes_.size() - offset) drop_pages(part);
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
