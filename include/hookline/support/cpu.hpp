#pragma once

#include <hookline/support/config.hpp>

namespace hookline::detail {

#if defined(__x86_64__)
[[nodiscard]] inline bool cpu_has_avx2() noexcept { return __builtin_cpu_supports("avx2") != 0; }

template <class Kernel>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Kernel& kernel) {
  return kernel();
}
#endif

/// Calls a kernel compiled for the widest vectors that this CPU has. Fused multiply-add stays off, so that the result
/// is the same on every CPU. At -O2, g++ vectorises only loops whose length is a constant.
template <class Kernel>
auto with_best_vectors(Kernel kernel) {
#if defined(__x86_64__)
  if (cpu_has_avx2()) return run_with_avx2(kernel);
#endif
  return kernel();
}

}  // namespace hookline::detail
