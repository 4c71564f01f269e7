#pragma once

// Replaces operator new, so a program includes this in one source file only.

#include <cstddef>
#include <cstdlib>
#include <new>

inline thread_local std::size_t allocations = 0;

// NOLINTBEGIN(misc-definitions-in-headers): these may not be inline.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
// NOLINTEND(misc-definitions-in-headers)
