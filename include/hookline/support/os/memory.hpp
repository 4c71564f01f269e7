#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>

namespace hookline::detail {

/// Asks for huge pages behind this memory, where the system has them.
void prefer_huge_pages(void* start, std::size_t size) noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/memory.ipp>
#endif
