#pragma once

#include "catch.hpp"
#include "scratch.hpp"

#include <hookline/summary/detail/record_reader.hpp>
#include <hookline/summary/summary.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

namespace hl = hookline;

using step_list = std::vector<std::int64_t>;

inline const float quiet_nan = std::bit_cast<float>(0x7FC00000U);
inline const float plus_infinity = std::bit_cast<float>(0x7F800000U);
inline const float minus_infinity = std::bit_cast<float>(0xFF800000U);

inline step_list steps_from(std::int64_t first, std::int64_t last) {
  step_list steps(last - first + 1);
  std::iota(steps.begin(), steps.end(), first);
  return steps;
}

inline step_list steps_in(const std::filesystem::path& run) {
  step_list steps;
  for (const auto& point : hl::read_scalars(run)) steps.push_back(point.step);
  return steps;
}

inline step_list starts_in(const std::filesystem::path& run) {
  step_list steps;
  for (const auto& event : hl::read_events(run)) {
    if (event.session && event.session->status == hl::session_status::start) steps.push_back(event.step);
  }
  return steps;
}

/// In the order of their names.
inline std::vector<std::filesystem::path> files_in(const std::filesystem::path& run) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator{run}) {
    if (hl::detail::is_event_file(run, entry.path().filename().string())) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// Writes "loss" for each of these steps.
inline void log_steps(hl::summary_writer auto& writer, std::int64_t first, std::int64_t last, float value = 0) {
  for (auto step = first; step <= last; ++step) writer.scalar("loss", value, step);
}

inline hl::summary_value last_value(const hl::memory_writer& writer) { return writer.events().back().values.at(0); }

template <class T>
std::vector<T> elements_of(const hl::tensor_data& tensor) {
  REQUIRE(tensor.type == hl::dtype_of<T>);
  std::vector<T> elements(tensor.bytes.size() / sizeof(T));
  tensor.bytes.copy(reinterpret_cast<char*>(elements.data()), tensor.bytes.size());
  return elements;
}

inline std::filesystem::path oracle_directory() { return HOOKLINE_TESTS_DIR "/summary/oracle"; }
