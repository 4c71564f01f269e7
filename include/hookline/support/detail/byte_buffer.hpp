#pragma once

#include <hookline/support/os/memory.hpp>

#include <cstddef>
#include <memory>

namespace hookline::detail {

/// Uninitialised memory. A large block asks for huge pages, which makes its first use several times faster.
class byte_buffer {
 public:
  [[nodiscard]] std::byte* data() const noexcept { return bytes_.get(); }

  [[nodiscard]] bool holds(const void* address) const noexcept;

  /// Makes room, without keeping the contents. There is some slack, since text varies in length from save to save.
  void reserve(std::size_t size);

 private:
  struct release {
    void operator()(std::byte* bytes) const noexcept { free_aligned(bytes); }
  };

  std::unique_ptr<std::byte, release> bytes_;
  std::size_t capacity_ = 0;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/detail/impl/byte_buffer.ipp>
#endif
