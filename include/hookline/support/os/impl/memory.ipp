#pragma once

#include <hookline/support/os/memory.hpp>

#include <sys/mman.h>

#include <cstddef>

namespace hookline::detail {

HOOKLINE_INLINE void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) noexcept {
#ifdef MADV_HUGEPAGE
  ::madvise(start, size, MADV_HUGEPAGE);
#endif
}

}  // namespace hookline::detail
