#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#ifdef HOOKLINE_X86_64
#include <emmintrin.h>
#endif

namespace hookline::detail {

#ifdef HOOKLINE_AVX2_TARGET
[[nodiscard]] inline bool cpu_has_avx2() noexcept { return HOOKLINE_CPU_SUPPORTS("avx2"); }

template <class Kernel>
HOOKLINE_AVX2_TARGET [[HOOKLINE_FLATTEN]] auto run_with_avx2(Kernel& kernel) {
  return kernel();
}
#endif

/// Calls a kernel compiled for the widest vectors that this CPU has. Fused multiply-add stays off, so that the result
/// is the same on every CPU. At -O2, g++ vectorises only loops whose length is a constant.
template <class Kernel>
auto with_best_vectors(Kernel kernel) {
#ifdef HOOKLINE_AVX2_TARGET
  if (cpu_has_avx2()) return run_with_avx2(kernel);
#endif
  return kernel();
}

/// A memcpy for part of something far larger than the cache. It does not read the target's old bytes in first, which
/// saves a third of the memory traffic.
inline void copy_past_cache(std::span<const std::byte> source, std::byte* target) noexcept {
  std::size_t done = 0;
#ifdef HOOKLINE_X86_64
  struct line {
    __m128i a, b, c, d;
  };
  const auto line_at = [source](std::size_t offset) {
    const auto* from = reinterpret_cast<const __m128i*>(source.data() + offset);
    return line{_mm_loadu_si128(from), _mm_loadu_si128(from + 1), _mm_loadu_si128(from + 2), _mm_loadu_si128(from + 3)};
  };
  if (source.size() >= 64 * sizeof(line)) {
    done = -reinterpret_cast<std::uintptr_t>(target) % sizeof(line);
    std::memcpy(target, source.data(), done);
    // Loads run a line ahead. One that follows a store to the same place in another page would wait for it.
    for (auto next = line_at(done); done + (2 * sizeof(line)) <= source.size(); done += sizeof(line)) {
      const auto [a, b, c, d] = std::exchange(next, line_at(done + sizeof(line)));
      auto* to = reinterpret_cast<__m128i*>(target + done);
      _mm_stream_si128(to, a);
      _mm_stream_si128(to + 1, b);
      _mm_stream_si128(to + 2, c);
      _mm_stream_si128(to + 3, d);
    }
    _mm_sfence();
  }
#endif
  std::memcpy(target + done, source.data() + done, source.size() - done);
}

/// Writes `make(i)` as the target's float i, for each i below the count, past the cache in the same way.
template <class Make>
void fill_past_cache(std::byte* target, std::size_t count, Make make) noexcept {
  std::size_t done = 0;
  const auto fill_until = [&](std::size_t end) {
    for (; done < end; ++done) {
      const float value = make(done);
      std::memcpy(target + (done * sizeof value), &value, sizeof value);
    }
  };
#ifdef HOOKLINE_X86_64
  constexpr std::size_t line = 16;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(target) % (line * sizeof(float));
  if (count >= 64 * line && lead % sizeof(float) == 0) {
    fill_until(lead / sizeof(float));
    done = with_best_vectors([target, count, make, start = done] {
      auto first = start;
      for (; first + line <= count; first += line) {
        float values[line];
        for (std::size_t i = 0; i < line; ++i) values[i] = make(first + i);
        auto* to = reinterpret_cast<float*>(target) + first;
        HOOKLINE_UNROLL(4)
        for (std::size_t i = 0; i < line; i += 4) _mm_stream_ps(to + i, _mm_loadu_ps(values + i));
      }
      return first;
    });
    _mm_sfence();
  }
#endif
  fill_until(count);
}

}  // namespace hookline::detail
