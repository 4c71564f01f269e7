#pragma once

#include <hookline/support/os/memory.hpp>

#include <malloc.h>

#include <cstddef>

namespace hookline::detail {

HOOKLINE_INLINE void* allocate_aligned(std::size_t alignment, std::size_t size) noexcept {
  return ::_aligned_malloc(size, alignment);
}

HOOKLINE_INLINE void free_aligned(void* start) noexcept { ::_aligned_free(start); }

HOOKLINE_INLINE void prefer_huge_pages(void* /*start*/, std::size_t /*size*/) noexcept {}

}  // namespace hookline::detail
