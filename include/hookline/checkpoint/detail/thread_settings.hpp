#pragma once

#include <hookline/support/format.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/support/text.hpp>

#include <cstdlib>

namespace hookline::detail {

/// Adds the numbers of threads, which decide the order of sums, and so the last bits of every result.
inline void add_thread_settings(text_map& settings) {
  const char* omp_threads = std::getenv("OMP_NUM_THREADS");
  settings["hardware threads"] = fmt::format("{}", available_threads());
  settings["OMP_NUM_THREADS"] = omp_threads != nullptr ? omp_threads : "unset";
}

}  // namespace hookline::detail
