#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/contribution.hpp>

#include <algorithm>
#include <cstddef>
#include <span>

namespace hookline::detail {

/// A contribution's numbers end to end: the metrics, the doubles and the floats.
struct packed_numbers {
  std::span<double> doubles;
  std::span<float> floats;

  packed_numbers(std::byte* bytes, std::size_t double_count, std::size_t float_count) noexcept
      : doubles{numbers_at<double>(bytes, double_count)},
        floats{numbers_at<float>(bytes + doubles.size_bytes(), float_count)} {}
  packed_numbers(std::byte* bytes, const contribution& like) noexcept
      : packed_numbers{bytes, like.metrics.size() + like.gradients.doubles.size, like.gradients.floats.size} {}

  [[nodiscard]] static std::size_t bytes_for(const contribution& given) noexcept {
    return ((given.metrics.size() + given.gradients.doubles.size) * sizeof(double)) +
           (given.gradients.floats.size * sizeof(float));
  }

  void copy_from(const contribution& given) const noexcept {
    given.gradients.doubles.copy_to(std::copy(given.metrics.begin(), given.metrics.end(), doubles.data()));
    given.gradients.floats.copy_to(floats.data());
  }

  void copy_to(const contribution& given) const noexcept {
    std::copy_n(doubles.begin(), given.metrics.size(), given.metrics.begin());
    given.gradients.doubles.copy_from(doubles.data() + given.metrics.size());
    given.gradients.floats.copy_from(floats.data());
  }

  /// Sets these to (these * own + terms * other) * scale. It overwrites the terms.
  void add(const packed_numbers& terms, part_weight::factors by, double scale = 1) const {
    multiply(doubles, by.own);
    multiply(floats, by.own);
    multiply(terms.doubles, by.other);
    multiply(terms.floats, by.other);
    add_and_scale(doubles, terms.doubles.data(), scale);
    add_and_scale(floats, terms.floats.data(), scale);
  }
};

}  // namespace hookline::detail
