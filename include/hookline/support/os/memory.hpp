#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>

namespace hookline::detail {

/// As `std::aligned_alloc`, which Windows lacks. Only `free_aligned` can free it.
[[nodiscard]] void* allocate_aligned(std::size_t alignment, std::size_t size) noexcept;

void free_aligned(void* start) noexcept;

/// Asks for huge pages behind this memory, where the system has them.
void prefer_huge_pages(void* start, std::size_t size) noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/memory.ipp>
#endif
