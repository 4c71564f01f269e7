#pragma once

#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/os/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace hookline::detail {

HOOKLINE_INLINE bool byte_buffer::holds(const void* address) const noexcept {
  return bytes_ && reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(data()) < capacity_;
}

HOOKLINE_INLINE void byte_buffer::reserve(std::size_t size) {
  if (bytes_ && size <= capacity_) return;
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t alignment = size >= 8 * huge_page ? huge_page : size >= 65536 ? 4096 : 64;
  bytes_.reset();
  capacity_ = (size + (size / 64) + alignment) / alignment * alignment;
  bytes_.reset(static_cast<std::byte*>(allocate_aligned(alignment, capacity_)));
  if (!bytes_) throw std::bad_alloc{};
  if (alignment == huge_page) prefer_huge_pages(data(), capacity_);
}

}  // namespace hookline::detail
