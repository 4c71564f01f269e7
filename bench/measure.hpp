#pragma once

// A benchmark program prints "name value" lines, which its folder's run.py sets beside the peers' and the targets.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <limits>
#include <string_view>
#include <vector>

namespace bench {

template <class Work>
double seconds(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The fastest of several tries: other load on the machine only ever adds time.
template <class Work>
double best_seconds(int tries, Work&& work) {
  double best = std::numeric_limits<double>::max();
  for (int i = 0; i < tries; ++i) best = std::min(best, seconds(work));
  return best;
}

/// The same for work that fills a directory, which is removed before each try.
template <class Work>
double best_seconds_into(const std::filesystem::path& directory, int tries, Work&& work) {
  double best = std::numeric_limits<double>::max();
  for (int i = 0; i < tries; ++i) {
    std::filesystem::remove_all(directory);
    best = std::min(best, seconds(work));
  }
  return best;
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline void report(std::string_view name, double value) { fmt::print("{} {}\n", name, value); }

}  // namespace bench
