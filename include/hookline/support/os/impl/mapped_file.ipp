#pragma once

#include <hookline/support/os/file.hpp>
#include <hookline/support/os/mapped_file.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE mapped_file::mapped_file(std::filesystem::path path) : path_{std::move(path)} {
  const file source{path_, open_mode::read};
  if (!source.is_regular()) fail("cannot read '{}': it is not a regular file", path_.native());
  const auto size = static_cast<std::size_t>(source.size());
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, source.descriptor(), 0);
  if (start == MAP_FAILED) fail_io("map", path_);
  bytes_ = {static_cast<const char*>(start), size};
}

HOOKLINE_INLINE mapped_file::~mapped_file() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

HOOKLINE_INLINE void mapped_file::fetch([[maybe_unused]] std::string_view part) const {
#ifdef MADV_POPULATE_READ
  if (part.empty()) return;
  const auto lead = static_cast<std::size_t>(part.data() - bytes_.data()) % static_cast<std::size_t>(::getpagesize());
  const bool failed = ::madvise(const_cast<char*>(part.data()) - lead, lead + part.size(), MADV_POPULATE_READ) != 0;
  if (failed && (errno == EFAULT || errno == EIO)) fail_io("read", path_, std::make_error_code(std::errc::io_error));
#endif
}

}  // namespace hookline::detail
