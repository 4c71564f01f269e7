#pragma once

// The work that hookline and TensorFlow's C++ are both given.

#include <hookline/tensor/dtype.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

namespace bench {

inline constexpr std::size_t scalar_count = 1'000'000;
inline constexpr std::array<std::size_t, 2> tag_counts{10, 2000};

inline std::vector<std::string> make_tags(std::size_t count) {
  std::vector<std::string> tags(count);
  for (std::size_t i = 0; i < count; ++i) tags[i] = fmt::format("layer_{}/loss", i);
  return tags;
}

/// Calls `write(tag, value, step)` this many times, with every tag at each step.
void for_each_scalar(const std::vector<std::string>& tags, std::size_t count, auto write) {
  for (std::size_t step = 1, last = count / tags.size(); step <= last; ++step) {
    for (const auto& tag : tags) write(tag, 1 / static_cast<float>(step), static_cast<std::int64_t>(step));
  }
}

/// Calls `work(name, tensors, repeats)` for each type and size of normally distributed values. The small tensors are
/// many, so that the branch predictor cannot learn them.
void for_each_histogram(auto work) {
  std::mt19937 random{1};
  std::normal_distribution<double> normal;
  std::vector<double> values(50'000'000);
  for (auto& value : values) value = normal(random);
  const auto run = [&](std::string_view type, auto convert) {
    for (const std::size_t size : {1000, 1'000'000, 50'000'000}) {
      std::vector<std::vector<decltype(convert(0.0))>> tensors(size == 1000 ? 64 : 1);
      const double* next = values.data();
      for (auto& tensor : tensors) {
        tensor.resize(size);
        for (auto& element : tensor) element = convert(*next++);
      }
      work(fmt::format("{}-{}", type, size), tensors, size == 1000 ? 4000 : size == 1'000'000 ? 10 : 1);
    }
  };
  run("float32", [](double value) { return static_cast<float>(value); });
  run("float64", [](double value) { return value; });
  run("bfloat16", [](double value) {
    return hookline::bfloat16{
        static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16U)};
  });
}

/// A run's directory may hold other files beside its one event file.
inline std::filesystem::path event_file_in(const std::filesystem::path& run) {
  for (const auto& item : std::filesystem::directory_iterator{run}) {
    if (item.path().filename().native().starts_with("events.")) return item.path();
  }
  return {};
}

}  // namespace bench
