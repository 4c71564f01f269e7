#pragma once

#include <hookline/support/os/memory.hpp>

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>

namespace hookline::detail {

HOOKLINE_INLINE void* allocate_aligned(std::size_t alignment, std::size_t size) noexcept {
  return std::aligned_alloc(alignment, size);
}

HOOKLINE_INLINE void free_aligned(void* start) noexcept { std::free(start); }

HOOKLINE_INLINE void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) noexcept {
#ifdef MADV_HUGEPAGE
  ::madvise(start, size, MADV_HUGEPAGE);
#endif
}

}  // namespace hookline::detail
